#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "http/httplib_adapter.h"

namespace observatory::server_detail {

/// A request's head on its way to cpp-httplib. Whatever some version of it would alter or wrongly reject is set
/// aside, and put into the result as the client sent it. Threads: one at a time.
class HeadLines {
 public:
  /// Lines come without their line ends.
  void set_request_line(std::string_view line);
  void add_header(std::string_view line);

  /// Parses the lines so far. A request line with stray spaces gives an empty result.
  [[nodiscard]] ParsedHead parse() const;
  /// As cpp-httplib gets it, with its line end.
  [[nodiscard]] const std::string& request_line() const noexcept { return request_line_; }

 private:
  std::string request_line_;
  std::string header_lines_;
  std::size_t header_count_ = 0;
  std::optional<std::string> raw_target_;
  HeaderList raw_headers_;
};

}  // namespace observatory::server_detail
