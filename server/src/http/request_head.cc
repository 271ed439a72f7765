#include "http/request_head.h"

#include <optional>
#include <utility>

#include "http/http_error.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr std::string_view http_scheme = "http://";

/// The values of all headers of that name, joined by commas. cpp-httplib 0.11's own look-up follows the locale.
std::optional<std::string> header_value(const ParsedHead& head, std::string_view wanted) {
  std::optional<std::string> joined;
  for (const auto& [name, value] : head.headers) {
    if (!ascii::equals_ignore_case(name, wanted)) continue;
    if (!joined) joined.emplace();
    if (!joined->empty() && !value.empty()) *joined += ',';
    *joined += value;
  }
  return joined;
}

bool lists_close(std::string_view options) noexcept {
  while (!options.empty()) {
    if (ascii::equals_ignore_case(ascii::trimmed(ascii::take_until(options, ',')), "close")) return true;
  }
  return false;
}

/// The URL's host overrides the header.
void move_host_out_of_target(Request& request) {
  const std::string rest = request.target.substr(http_scheme.size());
  const std::string host = rest.substr(0, rest.find_first_of("/?"));
  if (!host.empty()) request.host = host;
  request.target = rest.substr(host.size());
  if (!request.target.starts_with('/')) request.target.insert(0, 1, '/');
}

}  // namespace

bool is_absolute_form(std::string_view target) noexcept {
  return ascii::equals_ignore_case(target.substr(0, http_scheme.size()), http_scheme);
}

RequestHead to_request_head(const ParsedHead& parsed, std::string request_line) {
  const bool http_1_1 = parsed.version == "HTTP/1.1";
  const std::optional<std::string> host = header_value(parsed, "Host");
  if (http_1_1 && !host) throw HttpError(400, "An HTTP/1.1 request needs a Host header.");
  Request request{.method = parsed.method,
                  .target = parsed.target,
                  .host = host.value_or(""),
                  .authorization = header_value(parsed, "Authorization").value_or(""),
                  .accept_encoding = header_value(parsed, "Accept-Encoding").value_or(""),
                  .sec_fetch_site = header_value(parsed, "Sec-Fetch-Site").value_or(""),
                  .sec_fetch_mode = header_value(parsed, "Sec-Fetch-Mode").value_or(""),
                  .accept = header_value(parsed, "Accept").value_or("")};
  if (is_absolute_form(request.target)) move_host_out_of_target(request);
  const bool keep_alive = http_1_1 && !lists_close(header_value(parsed, "Connection").value_or(""));
  return {std::move(request), keep_alive, std::move(request_line)};
}

}  // namespace observatory::server_detail
