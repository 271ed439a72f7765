// The functions of c.h that are in the server.
#include <observatory/c.h>
#include <observatory/server.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "http/address.h"
#include "text/ascii.h"

struct obs_server {
  observatory::Server server;
  std::string error;
};

obs_server* obs_serve(const char* address) noexcept {
  namespace own = observatory::server_detail;
  try {
    auto made = std::make_unique<obs_server>();
    const std::string_view text = address == nullptr ? "" : address;
    observatory::ServerOptions options;
    if (text.starts_with("unix:")) {
      options.host = text;
    } else if (const auto parsed = own::parse_address(text); parsed && parsed->port) {
      options.host = parsed->host.empty() ? "127.0.0.1" : parsed->host;
      options.port = parsed->port;
    } else if (!text.empty()) {
      made->error = "The address is " + own::ascii::quoted(text) +
                    ". It must be host:port, such as 127.0.0.1:9464 or [::1]:9464, or unix:PATH.";
      return made.release();
    }
    made->server = observatory::serve(options);
    made->error = made->server.error();
    return made.release();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

const char* obs_server_error(const obs_server* server) noexcept {
  if (server == nullptr) return "Out of memory.";
  return server->error.empty() ? nullptr : server->error.c_str();
}

const char* obs_server_url(const obs_server* server) noexcept {
  return server == nullptr ? "" : server->server.url().c_str();
}

void obs_stop(obs_server* server) noexcept { delete server; }
