#pragma once

#include <observatory/server.h>

#include <cstddef>
#include <optional>
#include <string>

#include "http/httplib_adapter.h"
#include "http/limits.h"
#include "http/request_guard.h"
#include "platform/sockets.h"
#include "process/deadline_clock.h"

namespace observatory::server_detail {

/// One client's socket: requests in, replies out, one at a time. No call blocks, and every state but `answering`
/// has a deadline. Threads: the I/O thread.
class Connection {
 public:
  enum class State {
    reading,    ///< A request's head.
    answering,  ///< Until reply() is called.
    writing,
    pipelined,  ///< Bytes of the next request came early. They wait a turn, so that other clients get theirs.
    idle,       ///< Between requests.
    lingering,  ///< Discarding input after the last reply: closing on unread bytes could destroy it in transit.
    closed,
  };

  Connection(Descriptor socket, Instant now) noexcept;

  /// Acts on what poll() reported and on the time. Once it has given a request, it waits for reply().
  std::optional<Request> advance(bool is_ready, Instant now);
  void reply(Response response, Instant now);
  void close_after_reply() noexcept { keep_alive_ = false; }
  void close() noexcept;

  [[nodiscard]] State state() const noexcept { return state_; }
  /// Only for poll().
  [[nodiscard]] int socket() const noexcept { return socket_.unchecked(); }
  [[nodiscard]] Awaited awaited() const noexcept;
  [[nodiscard]] Instant deadline() const noexcept;
  /// When the state began or, while writing, when bytes last moved.
  [[nodiscard]] Instant since() const noexcept { return since_; }
  [[nodiscard]] std::size_t buffered_bytes() const noexcept { return reply_.body.size(); }
  [[nodiscard]] bool wants_body() const noexcept { return !head_only_; }

 private:
  void enter(State state, Instant now) noexcept;
  void receive(Instant now);
  std::optional<Request> next_request(Instant now);
  void send(Instant now) noexcept;
  void check_progress(Instant now) noexcept;
  void drop_body() noexcept;

  Descriptor socket_;
  State state_ = State::reading;
  Instant since_;
  RequestGuard guard_;
  std::string request_line_;  ///< Of the request being answered, if any.
  bool head_only_ = false;
  bool keep_alive_ = false;
  SerializedResponse reply_;
  std::size_t sent_bytes_ = 0;
  int kernel_bytes_ = 0;  ///< Sent and not yet acknowledged, as of `checked_`.
  Instant checked_{};
};

}  // namespace observatory::server_detail
