#pragma once

#include <poll.h>

#include <array>
#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "net/listener.h"
#include "process/descriptor.h"
#include "routes/context.h"
#include "service/clients.h"
#include "service/history_feed.h"
#include "service/worker.h"

namespace observatory::server_detail {

/// A server's threads. The I/O thread owns every socket and blocks only in poll(); the workers run the host's code
/// and touch no socket. So no client can hold up another, and neither can hold up the destructor.
class EventLoop {
 public:
  /// `serving` is true while the port is open. Throws std::system_error.
  EventLoop(Listener listener, const std::shared_ptr<const RouteContext>& context, std::atomic<bool>& serving);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

 private:
  void run() noexcept;
  void poll_once();
  bool check_for_host_end(Instant now);
  void accept_clients(Instant now);
  void wake() const noexcept;

  std::atomic<bool>& serving_;
  Listener listener_;
  std::array<Descriptor, 2> wakeup_;  ///< A byte sent on the second ends a poll() of the first.
  Worker scrapes_;
  Worker reports_;
  HistoryFeed history_;
  Clients clients_;
  std::vector<pollfd> entries_;
  Instant resume_accepting_{};
  Instant host_check_due_{};
  std::thread thread_;
};

}  // namespace observatory::server_detail
