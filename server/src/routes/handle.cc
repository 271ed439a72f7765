#include <observatory/server.h>

#include <memory>
#include <utility>

#include "http/responses.h"
#include "platform/cancellation_guard.h"
#include "process/deadline_clock.h"
#include "routes/exchange.h"

namespace observatory {

Response handle(const Request& request, const ServerOptions& options) noexcept {
  const detail::CancellationGuard cancellation_guard;
  try {
    const server_detail::Access access{server_detail::effective_token(options), options.allow_anonymous,
                                       server_detail::effective_allowed_hosts(options), options.allow_anonymous,
                                       options.allow_profiling};
    server_detail::Exchange exchange(
        std::make_shared<server_detail::RouteContext>(server_detail::RouteContext{nullptr, access, options.prometheus}),
        request);
    if (!exchange.response()) exchange.step();
    if (!exchange.response()) {
      server_detail::deadline_clock::sleep_for(exchange.window());
      exchange.step();
    }
    return std::move(*exchange.response());
  } catch (...) {
    return server_detail::current_exception_response();
  }
}

}  // namespace observatory
