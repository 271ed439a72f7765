#include "service/event_loop.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "process/host_threads.h"
#include "process/server_thread.h"

namespace observatory::server_detail {
namespace {

/// After running out of descriptors or memory. The cause is still there, so trying again at once would spin.
constexpr std::chrono::milliseconds error_backoff{50};
/// How long stopping waits for the host's code to return.
constexpr std::chrono::milliseconds worker_grace{100};
/// The longest sleep, and so how long stopping takes if the host has closed the descriptor that would wake the loop.
constexpr std::chrono::milliseconds max_poll_timeout{1000};
/// Below the longest sleep, so that an idle loop looks each time it wakes.
constexpr std::chrono::milliseconds host_check_interval{250};
constexpr int accepts_per_poll = 32;

// Not an eventfd, which could not be told from one of the host's under the same number.
std::array<Descriptor, 2> new_wakeup() {
  std::array<Descriptor, 2> ends = Descriptor::socket_pair();
  if (!ends[0]) throw std::system_error(errno, std::generic_category(), "Cannot start the server");
  return ends;
}

int poll_timeout_ms(Instant deadline, Instant now) noexcept {
  const Instant until = std::clamp<Instant>(deadline, now, now + max_poll_timeout);
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(until - now).count());
}

}  // namespace

EventLoop::EventLoop(Listener listener, const std::shared_ptr<const RouteContext>& context, std::atomic<bool>& serving)
    : serving_(serving),
      listener_(std::move(listener)),
      wakeup_(new_wakeup()),
      scrapes_("obs-metrics", [this] { wake(); }),
      reports_("obs-reports", [this] { wake(); }),
      history_(context),
      clients_(context, scrapes_, reports_) {
  serving_ = true;
  thread_ = start_server_thread("obs-io", [this] { run(); });
}

EventLoop::~EventLoop() {
  serving_ = false;
  wake();
  if (thread_.get_id() == std::this_thread::get_id()) {  // In exit_for_host().
    thread_.detach();
  } else {
    thread_.join();
  }
}

void EventLoop::wake() const noexcept { ::send(wakeup_[1].get(), "", 1, MSG_NOSIGNAL); }

void EventLoop::run() noexcept {
  bool host_has_ended = false;
  while (serving_ && !host_has_ended) {
    try {
      poll_once();
      host_has_ended = check_for_host_end(deadline_clock::now());
    } catch (...) {  // Out of memory.
      std::this_thread::sleep_for(error_backoff);
    }
  }
  serving_ = false;
  listener_.close();
  clients_.close_all();
  const Instant deadline = std::chrono::steady_clock::now() + worker_grace;
  scrapes_.stop(deadline);
  reports_.stop(deadline);
  history_.stop(deadline);
  if (host_has_ended) exit_for_host();
}

bool EventLoop::check_for_host_end(Instant now) {
  if (now < host_check_due_) return false;
  host_check_due_ = now + host_check_interval;
  return have_host_threads_ended();
}

void EventLoop::poll_once() {
  Instant now = deadline_clock::now();
  const bool accepting = now >= resume_accepting_;
  entries_.assign({{wakeup_[0].unchecked(), POLLIN, 0}, {accepting ? listener_.socket().unchecked() : -1, POLLIN, 0}});
  const Instant deadline =
      std::min({clients_.watch(entries_), history_.advance(now), accepting ? Instant::max() : resume_accepting_});
  // poll() fails for want of memory, or when the limit on descriptors is below their number. Deadlines still apply.
  if (::poll(entries_.data(), entries_.size(), poll_timeout_ms(deadline, now)) < 0 && errno != EINTR) {
    std::this_thread::sleep_for(error_backoff);
  }
  now = deadline_clock::now();

  const int wakeup = wakeup_[0].get();
  if (wakeup < 0 || wakeup_[1].get() < 0 || listener_.socket().get() < 0) {  // The host has closed one.
    serving_ = false;
    return;
  }
  if (std::array<char, 256> bytes; entries_[0].revents != 0) ::recv(wakeup, bytes.data(), bytes.size(), 0);
  clients_.advance(std::span(entries_).subspan(2), now);
  if (entries_[1].revents != 0) accept_clients(now);
}

void EventLoop::accept_clients(Instant now) {
  for (int i = 0; i < accepts_per_poll; ++i) {
    Descriptor socket = Descriptor::accepted_from(listener_.socket());
    if (!socket) {
      if (errno != EAGAIN && errno != ECONNABORTED) resume_accepting_ = now + error_backoff;
      return;
    }
    clients_.admit(std::move(socket), now);
  }
}

}  // namespace observatory::server_detail
