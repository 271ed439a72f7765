#pragma once

#include <atomic>
#include <chrono>

#include "../../server/src/process/deadline_clock.h"
#include "client.h"

/// While it lives, the server's time stands still but for advance() and the server's own sleeps, which take no real
/// time. Declare it before the server. Threads: any.
class ManualDeadlines final : observatory::server_detail::deadline_clock::Source {
 public:
  ManualDeadlines() noexcept { observatory::server_detail::deadline_clock::set_source(this); }
  ManualDeadlines(const ManualDeadlines&) = delete;
  ManualDeadlines& operator=(const ManualDeadlines&) = delete;
  ~ManualDeadlines() override { observatory::server_detail::deadline_clock::set_source(nullptr); }

  /// Returns once the server on `port` has acted on all that came before, and then on the new time.
  void advance(int port, std::chrono::nanoseconds step) {
    round_trip(port);
    sleep_for(step);
    round_trip(port);
  }

  /// Waits for nobody.
  void pass(std::chrono::nanoseconds step) noexcept { sleep_for(step); }

  [[nodiscard]] std::chrono::nanoseconds elapsed() const noexcept { return std::chrono::nanoseconds(elapsed_ns_); }

 private:
  /// A connection's request is read one pass of the I/O loop after it is accepted, and each pass serves all the
  /// older connections first. Its end is seen in a third pass, which also follows the history's turn.
  static void round_trip(int port) {
    Client client(port);
    client.ask(request_for("/"));
    ::shutdown(client.socket(), SHUT_WR);
    client.ends();
  }

  [[nodiscard]] observatory::server_detail::Instant now() const noexcept override {
    const auto start = start_;
    // A write, so that whoever reads the time next is ordered after this call, also if its thread is detached.
    return start + std::chrono::nanoseconds(elapsed_ns_.fetch_add(0));
  }
  void sleep_for(std::chrono::nanoseconds duration) noexcept override { elapsed_ns_ += duration.count(); }

  observatory::server_detail::Instant start_ = std::chrono::steady_clock::now();
  mutable std::atomic<std::chrono::nanoseconds::rep> elapsed_ns_{0};
};
