// suspending() in real Asio coroutines.
// Asio 1.22 uses std::exchange without including it.
#include <utility>

#include <gtest/gtest.h>
#include <observatory/coroutine.h>
#include <observatory/testing.h>

#include <array>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/local/connect_pair.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <atomic>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>
#include <vector>

#include "figures.h"

namespace coroutine_test {
namespace {

using observatory::suspending;
using std::chrono::microseconds;
using Socket = asio::local::stream_protocol::socket;

class AsioCoroutine : public testing::Test {
 protected:
  AsioCoroutine() { asio::local::connect_pair(*client, *server); }
  void TearDown() override { EXPECT_EQ(problem_messages(), ""); }

  void spawn(asio::awaitable<void> coroutine) {
    asio::co_spawn(*io, std::move(coroutine), [](const std::exception_ptr& error) { EXPECT_FALSE(error); });
  }

  /// Runs what is ready on a thread that no earlier step ran on.
  void poll_on_new_thread() {
    std::thread([this] { io->poll(); }).join();
  }

  asio::awaitable<std::size_t> read_some() { return server->async_read_some(asio::buffer(bytes), asio::use_awaitable); }

  asio::awaitable<void> request() {
    observatory::Task task("request");
    clock.advance(microseconds(10));
    OBS_PHASE("read");
    clock.advance(microseconds(20));
    try {
      received = co_await suspending(task, read_some());
    } catch (const asio::system_error& error) {
      failure = error.code();
    }
    clock.advance(microseconds(3));
  }

  asio::awaitable<void> child_in_callers_task(observatory::Task& task) {
    OBS_PHASE("child");
    clock.advance(microseconds(20));
    {
      const observatory::Suspension suspension(task);
      co_await read_some();
    }
    clock.advance(microseconds(3));
  }

  asio::awaitable<void> child_with_own_task(observatory::Context parent) {
    observatory::Task task(parent, "child");
    clock.advance(microseconds(20));
    co_await suspending(task, read_some());
    clock.advance(microseconds(3));
  }

  asio::awaitable<void> parent(bool shares_task) {
    observatory::Task task("parent");
    clock.advance(microseconds(10));
    if (shares_task) {
      co_await child_in_callers_task(task);
    } else {
      co_await suspending(task, child_with_own_task(observatory::current_context()));
    }
    clock.advance(microseconds(1));
  }

  void answer_after_500_us() {
    poll_on_new_thread();
    clock.advance(microseconds(500));
    client->send(asio::buffer("ping", 4));
    std::thread([this] { io->run(); }).join();
  }

  observatory::testing::ManualClock clock;
  std::optional<asio::io_context> io{std::in_place};
  std::optional<Socket> client{*io};
  std::optional<Socket> server{*io};
  std::array<char, 16> bytes{};
  std::size_t received = 0;
  asio::error_code failure;
};

TEST_F(AsioCoroutine, ReadThatEndsOnAnotherThreadIsOneCall) {
  spawn(request());
  asio::post(*io, [this] {
    OBS_PHASE("other");
    clock.advance(microseconds(40));
  });
  answer_after_500_us();
  EXPECT_EQ(received, 4U);
  EXPECT_EQ(figures({"request"}), "calls 1 self 10 total 33 wait 540 duration 573");
  EXPECT_EQ(figures({"request", "read"}), "calls 1 self 23 total 23 wait 540 duration 563");
  EXPECT_EQ(figures({"other"}), "calls 1 self 40 total 40 wait 0 duration 40");
}

TEST_F(AsioCoroutine, ErrorIsHandledWithTheTaskRunning) {
  spawn(request());
  poll_on_new_thread();
  clock.advance(microseconds(500));
  server->cancel();
  poll_on_new_thread();
  EXPECT_EQ(failure, asio::error::operation_aborted);
  EXPECT_EQ(figures({"request", "read"}), "calls 1 self 23 total 23 wait 500 duration 523");
}

asio::awaitable<void> wait_for_ever() {
  observatory::Task task("request");
  OBS_PHASE("sleep");
  asio::steady_timer timer(co_await asio::this_coro::executor, asio::steady_timer::time_point::max());
  co_await suspending(task, timer.async_wait(asio::use_awaitable));
}

TEST_F(AsioCoroutine, DestroyingTheContextEndsWaitingTasks) {
  spawn(wait_for_ever());
  poll_on_new_thread();
  clock.advance(microseconds(500));
  client.reset();
  server.reset();
  io.reset();
  EXPECT_EQ(figures({"request"}), "calls 1 self 0 total 0 wait 500 duration 500");
  EXPECT_EQ(figures({"request", "sleep"}), "calls 1 self 0 total 0 wait 500 duration 500");
}

TEST_F(AsioCoroutine, ChildMayShareItsCallersTask) {
  spawn(parent(true));
  answer_after_500_us();
  EXPECT_EQ(figures({"parent"}), "calls 1 self 11 total 34 wait 500 duration 534");
  EXPECT_EQ(figures({"parent", "child"}), "calls 1 self 23 total 23 wait 500 duration 523");
}

TEST_F(AsioCoroutine, ChildMayHaveItsOwnTaskUnderItsCallers) {
  spawn(parent(false));
  answer_after_500_us();
  EXPECT_EQ(figures({"parent"}), "calls 1 self 11 total 34 wait 523 duration 534");
  EXPECT_EQ(figures({"parent", "child"}), "calls 1 self 23 total 23 wait 500 duration 523");
}

constexpr std::uint64_t stress_sessions = 200;
constexpr std::uint64_t stress_steps = 50;

asio::awaitable<void> stress_session() {
  const auto executor = co_await asio::this_coro::executor;
  asio::steady_timer timer(executor);
  observatory::Task task("session");
  for (std::uint64_t step = 0; step < stress_steps; ++step) {
    OBS_PHASE("step");
    if (step % 10 == 0) {
      timer.expires_after(microseconds(100));
      co_await suspending(task, timer.async_wait(asio::use_awaitable));
    } else {
      co_await suspending(task, asio::post(executor, asio::use_awaitable));
    }
    OBS_PHASE_COUNT("steps");
    OBS_PHASE("work");
  }
}

void expect_no_figure_fell(const observatory::PhaseStats& now, const observatory::PhaseStats& before) {
  EXPECT_GE(now.calls, before.calls) << now.name;
  EXPECT_GE(now.self_ns, before.self_ns) << now.name;
  EXPECT_GE(now.wait_ns, before.wait_ns) << now.name;
  // Each level has one child at most.
  EXPECT_EQ(now.total_ns, now.self_ns + (now.children.empty() ? 0 : now.children[0].total_ns)) << now.name;
  if (!before.children.empty()) expect_no_figure_fell(now.children.at(0), before.children[0]);
}

TEST_F(AsioCoroutine, ManyOnFourThreadsLoseNothingWhileSnapshotsAreTaken) {
  for (std::uint64_t i = 0; i < stress_sessions; ++i) spawn(stress_session());
  std::atomic<int> running{4};
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      io->run();
      --running;
    });
  }
  for (observatory::Snapshot before; running != 0;) {
    clock.advance(microseconds(1));
    observatory::Snapshot now = observatory::snapshot();
    if (!before.phases.empty()) expect_no_figure_fell(now.phases.at(0), before.phases[0]);
    before = std::move(now);
  }
  threads.clear();

  const observatory::Snapshot end = observatory::snapshot();
  ASSERT_EQ(end.phases.size(), 1U);
  const observatory::PhaseStats& session = end.phases[0];
  ASSERT_EQ(session.children.size(), 1U);
  const observatory::PhaseStats& step = session.children[0];
  ASSERT_EQ(step.children.size(), 1U);
  EXPECT_EQ(session.calls, stress_sessions);
  EXPECT_EQ(step.calls, stress_sessions * stress_steps);
  EXPECT_EQ(step.counters.at(0).value, stress_sessions * stress_steps);
  EXPECT_EQ(step.children[0].calls, stress_sessions * stress_steps);
  EXPECT_EQ(session.open + step.open + step.children[0].open, 0U);
  EXPECT_EQ(step.children[0].wait_ns, 0U);
}

}  // namespace
}  // namespace coroutine_test
