#pragma once

#include <array>
#include <memory>
#include <vector>

#include "net/listener.h"
#include "platform/sockets.h"
#include "routes/context.h"
#include "service/clients.h"
#include "service/history_feed.h"
#include "service/worker.h"

namespace observatory::server_detail {

/// A running server. The I/O thread owns every socket and blocks only in poll(); the workers run the host's code and
/// touch no socket. So no client can hold up another, and neither can hold up the destructor.
/// Threads: the I/O thread, but for interrupt().
class EventLoop {
 public:
  /// Throws std::system_error.
  EventLoop(Listener listener, const std::shared_ptr<const RouteContext>& context);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  enum class End { stopped, host_has_ended };
  End run() noexcept;

  /// Closes the port, and makes run() return. It allocates nothing. Threads: any, one at a time.
  void interrupt() noexcept;

 private:
  void poll_once();
  bool check_for_host_end(Instant now);
  void accept_clients(Instant now);
  void wake() const noexcept;

  std::shared_ptr<const RouteContext> context_;
  Listener listener_;
  std::array<Descriptor, 2> wakeup_;  ///< A byte sent on the second ends a poll() of the first.
  Worker scrapes_;
  Worker reports_;
  HistoryFeed history_;
  Clients clients_;
  std::vector<PolledSocket> entries_;
  Instant resume_accepting_{};
  Instant host_check_due_{};
};

}  // namespace observatory::server_detail
