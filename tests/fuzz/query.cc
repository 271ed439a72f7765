#include <array>
#include <string>

#include "http/http_error.h"
#include "http/target.h"
#include "routes/parameters.h"
#include "targets.h"

namespace fuzz {
namespace {

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string encoded;
  for (const unsigned char byte : text) encoded += {'%', digits[byte / 16], digits[byte % 16]};
  return encoded;
}

}  // namespace

void query(std::string_view input) {
  namespace server_detail = observatory::server_detail;
  constexpr std::array<std::string_view, 6> accepted{"seconds", "filter", "thread", "since_start", "format", "hidden"};
  bool must_pass = false;
  try {
    const server_detail::Target target = server_detail::parse_target(input);
    std::string again = percent_encoded(target.path) + '?';
    for (const auto& [name, value] : target.query) again += percent_encoded(name) + '=' + percent_encoded(value) + '&';
    must_pass = true;
    const server_detail::Target same = server_detail::parse_target(again);
    must_pass = false;
    require(same.path == target.path && same.query == target.query, "decoding undoes encoding");

    const server_detail::Parameters parameters = server_detail::parse_parameters(target.query, accepted);
    require(target.query.contains("seconds") == (parameters.window.count() > 0), "seconds gives a window");
    require(parameters.window.count() >= 0 && parameters.window <= std::chrono::seconds(300), "a window is in range");
    require(target.query.contains("thread") == parameters.thread.has_value(), "thread gives a thread");
    require(parameters.filter.size() <= 256, "a filter is bounded");
  } catch (const server_detail::HttpError& error) {
    require(!must_pass && error.status() == 400, "only a bad query is refused, with a 400");
    require_printable(error.what());
  }
}

}  // namespace fuzz
