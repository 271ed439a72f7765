#include "service/event_loop.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "process/server_thread.h"

namespace observatory::server_detail {
namespace {

/// After running out of descriptors or memory. The cause is still there, so trying again at once would spin.
constexpr std::chrono::milliseconds error_backoff{50};
/// How long stopping waits for the host's code to return.
constexpr std::chrono::milliseconds worker_grace{100};
/// The longest sleep, and so how long stopping takes if the host has closed the descriptor that would wake the loop.
constexpr std::chrono::milliseconds max_poll_timeout{1000};
constexpr int accepts_per_poll = 32;

Descriptor new_wakeup() {
  Descriptor event = Descriptor::event();
  if (!event) throw std::system_error(errno, std::generic_category(), "Cannot start the server");
  return event;
}

int poll_timeout_ms(Instant deadline, Instant now) noexcept {
  const Instant until = std::clamp<Instant>(deadline, now, now + max_poll_timeout);
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(until - now).count());
}

}  // namespace

EventLoop::EventLoop(Descriptor listener, const std::shared_ptr<const RouteContext>& context,
                     std::atomic<bool>& serving)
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
  const Instant deadline = std::chrono::steady_clock::now() + worker_grace;
  serving_ = false;
  wake();
  thread_.join();
  scrapes_.stop(deadline);
  reports_.stop(deadline);
  history_.stop(deadline);
}

void EventLoop::wake() const noexcept { ::eventfd_write(wakeup_.get(), 1); }

void EventLoop::run() noexcept {
  while (serving_) {
    try {
      poll_once();
    } catch (...) {  // Out of memory.
      std::this_thread::sleep_for(error_backoff);
    }
  }
  // Frees the port even while a child that is between vfork() and exec() has a copy of the descriptor.
  ::shutdown(listener_.get(), SHUT_RDWR);
  listener_.close();
  clients_.close_all();
}

void EventLoop::poll_once() {
  Instant now = deadline_clock::now();
  const bool accepting = now >= resume_accepting_;
  entries_.assign({{wakeup_.get(), POLLIN, 0}, {accepting ? listener_.get() : -1, POLLIN, 0}});
  const Instant deadline =
      std::min({clients_.watch(entries_), history_.advance(now), accepting ? Instant::max() : resume_accepting_});
  // poll() fails for want of memory, or when the limit on descriptors is below their number. Deadlines still apply.
  if (::poll(entries_.data(), entries_.size(), poll_timeout_ms(deadline, now)) < 0 && errno != EINTR) {
    std::this_thread::sleep_for(error_backoff);
  }
  now = deadline_clock::now();

  if (eventfd_t count = 0; entries_[0].revents == POLLIN) ::eventfd_read(wakeup_.get(), &count);
  clients_.advance(std::span(entries_).subspan(2), now);
  if (((entries_[0].revents | entries_[1].revents) & POLLNVAL) != 0) {  // The host closed a server's descriptor.
    if (entries_[1].revents == POLLNVAL) listener_.release();
    if (entries_[0].revents == POLLNVAL) wakeup_.release();
    serving_ = false;
  } else if (entries_[1].revents != 0) {
    accept_clients(now);
  }
}

void EventLoop::accept_clients(Instant now) {
  for (int i = 0; i < accepts_per_poll; ++i) {
    Descriptor socket = Descriptor::accepted_from(listener_);
    if (!socket) {
      if (errno != EAGAIN && errno != ECONNABORTED) resume_accepting_ = now + error_backoff;
      return;
    }
    clients_.admit(std::move(socket), now);
  }
}

}  // namespace observatory::server_detail
