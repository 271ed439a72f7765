// What the server's public headers declare, for systems other than Linux.
#include <observatory/c.h>
#include <observatory/server.h>

#include <new>
#include <utility>

#include "reason.h"

// NOLINTBEGIN(readability-named-parameter,readability-convert-member-functions-to-static,modernize-use-equals-default)
namespace observatory {

Server serve(const ServerOptions&) noexcept {
  Server server;
  server.error_ = detail::stub_reason();
  return server;
}

Server& Server::operator=(Server&& other) noexcept {
  if (this != &other) error_ = std::move(other.error_);
  return *this;
}

Server::~Server() {}
Server::operator bool() const noexcept { return false; }
void Server::stop() noexcept {}

const std::string& Server::url() const noexcept {
  static const std::string none;
  return none;
}

Response handle(const Request&, const ServerOptions&) noexcept {
  return {501, "text/plain", {}, detail::stub_reason()};
}

bool detail::export_families(const PrometheusOptions&,
                             const std::function<void(const ExportedFamily&, bool)>&) noexcept {
  return true;
}

}  // namespace observatory

struct obs_server {};

obs_server* obs_serve(const char*) noexcept {
  static obs_server only;
  return &only;
}

const char* obs_server_error(const obs_server*) noexcept { return OBS_STUB_REASON; }
const char* obs_server_url(const obs_server*) noexcept { return ""; }
void obs_stop(obs_server*) noexcept {}
// NOLINTEND(readability-named-parameter,readability-convert-member-functions-to-static,modernize-use-equals-default)
