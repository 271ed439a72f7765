// Who may read the routes.
#pragma once

#include <observatory/server.h>

#include <string>
#include <vector>

namespace observatory::server_detail {

struct Access {
  std::string token{};  ///< Empty for none.
  bool any_host = false;
  std::vector<std::string> allowed_hosts{};
};

/// The token in force: the program's, else OBSERVATORY_TOKEN. Empty for none.
std::string effective_token(const ServerOptions& options);

/// The program's, else those in OBSERVATORY_ALLOWED_HOSTS.
std::vector<std::string> effective_allowed_hosts(const ServerOptions& options);

/// Throws an HttpError unless the request has the token or, where there is none, a Host that is not foreign.
void check_access(const Access& access, const Request& request);

}  // namespace observatory::server_detail
