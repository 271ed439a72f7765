// Who may read the routes, and how much of them.
#pragma once

#include <observatory/server.h>

#include <string>
#include <vector>

namespace observatory::server_detail {

struct Access {
  std::string token{};  ///< Empty for none.
  bool any_host = false;
  std::vector<std::string> allowed_hosts{};
  bool trusts_everyone = false;
  bool allows_profiling = true;
};

/// The token in force: the program's, else OBSERVATORY_TOKEN. Empty for none.
std::string effective_token(const ServerOptions& options);

/// The program's, else those in OBSERVATORY_ALLOWED_HOSTS.
std::vector<std::string> effective_allowed_hosts(const ServerOptions& options);

/// Throws an HttpError unless the request has the token or, where there is none, a Host that is not foreign.
void check_access(const Access& access, const Request& request);

/// Throws an HttpError if a browser says that another site's page made the request. A link to the page is let through.
void check_site(const Request& request);

/// Whether a request that check_access() has passed may have more than names and numbers. Anything that shows free
/// text or changes the process must ask this first.
bool is_trusted(const Access& access, const Request& request);

/// Throws an HttpError unless a request may switch profiling on.
void check_may_profile(const Access& access, bool is_trusted);

}  // namespace observatory::server_detail
