#include "view/view.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/callback_reader.h"
#include "model/profile_hold.h"
#include "platform/output_file.h"
#include "routes/access.h"
#include "service/start.h"
#include "terminal/messages.h"
#include "view/viewer.h"

namespace observatory {

// The server's code names these, for programs that serve themselves. The command has no recorder and so no snapshot of
// its own: its routes ask a Viewer.
Snapshot detail::snapshot_with(const SnapshotOptions& /*options*/, const CallbackReader& /*reader*/) noexcept {
  return {};
}
Profiling detail::linked_profiling() noexcept { return {}; }
void detail::hold_profiling(ProfileHold& /*hold*/) noexcept {}
void detail::release_profiling(ProfileHold& /*hold*/) noexcept {}

namespace cli {
namespace {

constexpr std::chrono::milliseconds refresh_interval{1000};
constexpr std::chrono::milliseconds wait_for_replies{700};

/// Says whether one of `signals` came before `deadline`.
bool is_signalled_by(const sigset_t& signals, std::chrono::steady_clock::time_point deadline) noexcept {
  const std::int64_t left_ns =
      std::max<std::int64_t>(0, std::chrono::nanoseconds(deadline - std::chrono::steady_clock::now()).count());
  const timespec timeout{left_ns / 1'000'000'000, left_ns % 1'000'000'000};
  return sigtimedwait(&signals, nullptr, &timeout) > 0;
}

}  // namespace

void view_verb(const ViewCall& call) {
  const auto viewer = std::make_shared<Viewer>(parse_sources(call.sources), call.read);
  sigset_t stops;
  sigemptyset(&stops);
  for (const int stop : {SIGINT, SIGTERM}) sigaddset(&stops, stop);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);

  const ServerOptions options{.host = "127.0.0.1", .port = call.port};
  const server_detail::Serving serving = server_detail::start_serving(options, viewer);
  if (!server_detail::effective_token(options).empty()) say("the page wants OBSERVATORY_TOKEN as its password.");
  detail::write_quietly(STDOUT_FILENO, "Serving " + serving.service->url() + " until Ctrl-C\n");
  for (auto next = std::chrono::steady_clock::now() + refresh_interval; !is_signalled_by(stops, next);) {
    const auto now = std::chrono::steady_clock::now();
    next = std::max(next + refresh_interval, now);
    if (viewer->is_live()) viewer->refresh(now + wait_for_replies);
  }
  serving.service->stop();
  // Destructors would wait for each program that is being asked.
  std::_Exit(0);
}

}  // namespace cli
}  // namespace observatory
