#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "http/head_lines.h"
#include "http/limits.h"
#include "http/request_head.h"

namespace observatory::server_detail {

/// Buffers a client's bytes up to the end of a head, for cpp-httplib to parse. It bounds the head's size, and refuses
/// another method, a body or a line that could hide one as soon as that line ends. Takes linear time.
/// Threads: one at a time.
class RequestGuard {
 public:
  /// The most that append() may be given. Above zero whenever next() has just given nothing.
  [[nodiscard]] std::size_t room() const noexcept { return http_limits::head_bytes - buffer_.size(); }
  [[nodiscard]] bool empty() const noexcept { return buffer_.empty(); }
  /// Whether the request that is under way, or was refused, is known to be a HEAD.
  [[nodiscard]] bool is_head() const noexcept { return progress_.is_head; }
  void append(std::string_view bytes) { buffer_ += bytes; }

  /// The next request, once its head is whole. Throws an HttpError as soon as one is due; do not use the guard after
  /// that.
  std::optional<RequestHead> next();

 private:
  struct Progress {
    std::size_t line_start = 0;
    std::size_t searched = 0;  ///< There is no line end between line_start and here.
    bool in_headers = false;
    bool is_head = false;
    bool has_host = false;
    bool has_authorization = false;
    HeadLines lines{};
  };

  void check_request_line() const;
  void check_header(std::string_view line);
  void check_unfinished() const;
  RequestHead finish();

  std::string buffer_;  ///< From the start of the current request.
  Progress progress_;
};

}  // namespace observatory::server_detail
