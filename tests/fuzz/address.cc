#include "http/address.h"

#include <string>

#include "http/http_error.h"
#include "routes/access.h"
#include "targets.h"

namespace fuzz {

void address(std::string_view input) {
  namespace server_detail = observatory::server_detail;
  const auto parsed = server_detail::parse_address(input);
  if (parsed) {
    require(parsed->port.value_or(0) >= 0 && parsed->port.value_or(0) <= 65535, "a port is in range");
    require(parsed->host.find_first_of(std::string_view("\0 /@[]\r\n", 8)) == std::string::npos, "a host is plain");
    const auto again = server_detail::parse_address(server_detail::address_text(*parsed));
    require(again && again->host == parsed->host && again->port == parsed->port, "parsing undoes printing");
  }
  try {
    server_detail::check_access({.allowed_hosts = {"Proxy.test:443"}}, {.host = std::string(input)});
    if (input.empty()) return;
    require(parsed.has_value(), "a malformed Host is refused");
    const std::string& host = parsed->host;
    const bool literal = host.find(':') != std::string::npos ||
                         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
    require(literal || host == "proxy.test" || host == "localhost." || ('.' + host).ends_with(".localhost"),
            "no name that a stranger could own passes");
  } catch (const server_detail::HttpError& error) {
    require(error.status() == 403, "a foreign Host is a 403");
    require_printable(error.what());
  }
}

}  // namespace fuzz
