// Stands in for http/httplib_adapter.cc, since a program may have a cpp-httplib of its own. RequestGuard has checked
// each line by now, so they only need to be split.
#include <utility>

#include "http/httplib_adapter.h"
#include "text/ascii.h"

namespace observatory::server_detail {

ParsedHead parse_head(std::string_view lines) {
  const auto next_line = [&] {
    const std::string_view line = ascii::take_until(lines, '\n');
    return line.substr(0, line.size() - 1);
  };
  std::string_view line = next_line();
  ParsedHead head{true, std::string(ascii::take_until(line, ' ')), std::string(ascii::take_until(line, ' ')),
                  std::string(line)};
  while (!lines.empty()) {
    line = next_line();
    const std::string_view name = ascii::take_until(line, ':');
    head.headers.emplace_back(name, ascii::trimmed(line));
  }
  return head;
}

SerializedResponse serialize_response(std::string_view request_line, Response response, bool keep_alive) {
  if (!response.content_type.empty()) response.headers.emplace_back("Content-Type", response.content_type);
  response.headers.emplace_back("Content-Length", std::to_string(response.body.size()));
  if (!keep_alive) response.headers.emplace_back("Connection", "close");
  // The reason after the status may be empty.
  std::string head = "HTTP/1.1 " + std::to_string(response.status) + (response.status == 200 ? " OK\r\n" : " \r\n");
  for (const auto& [name, value] : response.headers) head.append(name).append(": ").append(value).append("\r\n");
  return {head + "\r\n", request_line.starts_with("HEAD ") ? "" : std::move(response.body)};
}

bool prepare_httplib() { return true; }

}  // namespace observatory::server_detail
