#include "service/event_loop.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/process_facts.h"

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

std::chrono::milliseconds poll_timeout(Instant deadline, Instant now) noexcept {
  return std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Instant>(deadline, now, now + max_poll_timeout) - now);
}

}  // namespace

EventLoop::EventLoop(Listener listener, const std::shared_ptr<const RouteContext>& context)
    : context_(context),
      listener_(std::move(listener)),
      wakeup_(new_wakeup()),
      scrapes_("obs-metrics", [this] { wake(); }),
      reports_("obs-reports", [this] { wake(); }),
      history_(context),
      clients_(context, scrapes_, reports_) {}

EventLoop::~EventLoop() {
  interrupt();
  clients_.close_all();
  const Instant deadline = std::chrono::steady_clock::now() + worker_grace;
  scrapes_.stop(deadline);
  reports_.stop(deadline);
  history_.stop(deadline);
}

void EventLoop::interrupt() noexcept {
  *context_->stopped = true;
  listener_.shut();
  wake();
}

void EventLoop::wake() const noexcept { send_bytes(wakeup_[1], "!"); }

EventLoop::End EventLoop::run() noexcept {
  while (!*context_->stopped) {
    try {
      poll_once();
      if (check_for_host_end(deadline_clock::now())) return End::host_has_ended;
    } catch (...) {  // Out of memory.
      std::this_thread::sleep_for(error_backoff);
    }
  }
  return End::stopped;
}

bool EventLoop::check_for_host_end(Instant now) {
  if (now < host_check_due_) return false;
  host_check_due_ = now + host_check_interval;
  return have_host_threads_ended();
}

void EventLoop::poll_once() {
  Instant now = deadline_clock::now();
  const bool accepting = now >= resume_accepting_;
  entries_.assign({{wakeup_[0].unchecked()}, {accepting ? listener_.socket().unchecked() : -1}});
  const Instant deadline =
      std::min({clients_.watch(entries_), history_.advance(now), accepting ? Instant::max() : resume_accepting_});
  if (!poll_sockets(entries_, poll_timeout(deadline, now))) std::this_thread::sleep_for(error_backoff);
  now = deadline_clock::now();

  const bool host_closed_one = wakeup_[0].get() < 0 || wakeup_[1].get() < 0 || listener_.socket().get() < 0;
  if (host_closed_one) *context_->stopped = true;
  if (*context_->stopped) return;
  if (std::array<char, 256> bytes; entries_[0].is_ready) receive_bytes(wakeup_[0], bytes);
  clients_.advance(std::span(entries_).subspan(2), now);
  if (entries_[1].is_ready) accept_clients(now);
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
