#include <observatory/server.h>

#include <memory>
#include <thread>
#include <utility>

#include "guest/uncancelled.h"
#include "routes/exchange.h"
#include "routes/responses.h"

namespace observatory {

Response handle(const Request& request, const ServerOptions& options) noexcept {
  const detail::Uncancelled uncancelled;
  try {
    const detail::Access access{detail::chosen_token(options), options.allow_anonymous, options.allowed_hosts};
    detail::Exchange exchange(std::make_shared<detail::Site>(detail::Site{nullptr, access, options.prometheus}),
                              request);
    if (!exchange.response()) exchange.step();
    if (!exchange.response()) {
      std::this_thread::sleep_for(exchange.window());
      exchange.step();
    }
    return std::move(*exchange.response());
  } catch (...) {
    return detail::failure_response();
  }
}

}  // namespace observatory
