#include "http/head_lines.h"

#include <algorithm>
#include <array>

#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

// cpp-httplib's own limits, which are below ours and fixed in a compiled copy.
constexpr std::size_t httplib_line_bytes = 8192 - 2;  // Less the CRLF.
constexpr std::size_t httplib_headers = 100;

/// It cuts a target at `#`, skips an empty one and stumbles on control characters, and 0.11 rejects a second `?`.
bool mangles_target(std::string_view target) noexcept {
  return target.empty() || target.find('#') != std::string_view::npos || target.find('?') != target.rfind('?') ||
         std::any_of(target.begin(), target.end(), ascii::is_control);
}

/// It percent-decodes values, which would change a token or a Host, and drops empty ones in 0.11. It rejects a Range
/// or an Accept that it cannot parse, though we ignore both, and two spellings of one Content-Length.
bool mangles_header(std::string_view name, std::string_view value) noexcept {
  constexpr std::array<std::string_view, 3> validated{"Range", "Accept", "Content-Length"};
  return value.empty() || value.find('%') != std::string_view::npos ||
         std::any_of(validated.begin(), validated.end(),
                     [name](std::string_view known) { return ascii::equals_ignore_case(name, known); });
}

}  // namespace

void HeadLines::set_request_line(std::string_view line) {
  request_line_ = line;
  if (std::count(line.begin(), line.end(), ' ') == 2) {
    const std::size_t start = line.find(' ') + 1;
    const std::string_view target = line.substr(start, line.rfind(' ') - start);
    if (line.size() > httplib_line_bytes || mangles_target(target)) {
      raw_target_ = target;
      request_line_.replace(start, target.size(), 1, '/');
    }
  }
  request_line_ += "\r\n";
}

void HeadLines::add_header(std::string_view line) {
  std::string_view rest = line;
  const std::string_view name = ascii::take_until(rest, ':');
  const std::string_view value = ascii::trimmed(rest);
  if (line.size() > httplib_line_bytes || header_count_ == httplib_headers || mangles_header(name, value)) {
    raw_headers_.emplace_back(name, value);
  } else {
    header_lines_.append(line).append("\r\n");
    ++header_count_;
  }
}

ParsedHead HeadLines::parse() const {
  ParsedHead head = parse_head(request_line_ + header_lines_);
  if (head.method + ' ' + head.target + ' ' + head.version + "\r\n" != request_line_) return {};
  if (raw_target_) head.target = *raw_target_;
  head.headers.insert(head.headers.end(), raw_headers_.begin(), raw_headers_.end());
  return head;
}

}  // namespace observatory::server_detail
