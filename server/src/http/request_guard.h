#pragma once

#include <observatory/server.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "http/limits.h"

namespace observatory::server_detail {

struct RequestHead {
  Request request{};
  bool keep_alive = true;
};

/// The only code that reads a client's bytes. It lets through well-formed GET and HEAD requests without a body, and
/// of those only the headers that the routes read, in bounded memory and linear time.
/// Threads: one at a time.
class RequestGuard {
 public:
  /// The most that append() may be given. Above zero whenever next() has just given nothing.
  [[nodiscard]] std::size_t room() const noexcept { return http_limits::head_bytes - buffer_.size(); }
  [[nodiscard]] bool empty() const noexcept { return buffer_.empty(); }
  /// Whether the request that is under way, or was refused, is known to be a HEAD.
  [[nodiscard]] bool is_head() const noexcept { return at_.head.request.method == "HEAD"; }
  void append(std::string_view bytes) { buffer_ += bytes; }

  /// The next request, once its head is whole. Throws an HttpError as soon as one is due; the guard is then spent.
  std::optional<RequestHead> next();

 private:
  struct Progress {
    std::size_t line_start = 0;
    std::size_t searched = 0;  ///< There is no line end between line_start and here.
    bool in_headers = false;
    bool needs_host = false;
    bool has_host = false;
    bool host_from_target = false;
    RequestHead head{};
  };

  void read_request_line(std::string_view line);
  void read_target(std::string_view target);
  void read_header(std::string_view line);
  void check_unfinished() const;
  RequestHead finish();

  std::string buffer_;  ///< From the start of the current request.
  Progress at_;
};

}  // namespace observatory::server_detail
