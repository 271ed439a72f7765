// suspending() with each form of awaitable that the language has.
#include <gtest/gtest.h>
#include <observatory/coroutine.h>
#include <observatory/testing.h>

#include <chrono>
#include <coroutine>
#include <exception>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include "figures.h"

namespace coroutine_test {
namespace {

using observatory::suspending;
using std::chrono::microseconds;

/// A coroutine that starts at once and frees itself.
struct Eager {
  struct promise_type {
    Eager get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

/// Holds a coroutine until the test lets it go on. It can be neither copied nor moved.
class Gate {
 public:
  explicit Gate(std::coroutine_handle<>& waiting) : waiting_(waiting) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) { waiting_ = coroutine; }
  void await_resume() {}

 private:
  std::coroutine_handle<>& waiting_;
};

class Coroutine : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(problem_messages(), ""); }

  /// Runs 10 us, then 20 us in a phase, awaits what `make` gives, and runs 3 us more in that phase.
  template <class Make>
  Eager request(Make make) {
    observatory::Task task("request");
    clock.advance(microseconds(10));
    OBS_PHASE("read");
    clock.advance(microseconds(20));
    try {
      co_await suspending(task, make());
    } catch (const std::runtime_error&) {
      ++caught;
    }
    clock.advance(microseconds(3));
  }

  void expect_request_waited(int us) {
    const std::string wait = " wait " + std::to_string(us) + " duration ";
    EXPECT_EQ(figures({"request"}), "calls 1 self 10 total 33" + wait + std::to_string(33 + us));
    EXPECT_EQ(figures({"request", "read"}), "calls 1 self 23 total 23" + wait + std::to_string(23 + us));
  }

  void resume_after(int us) {
    clock.advance(microseconds(us));
    waiting.resume();
  }

  observatory::testing::ManualClock clock;
  std::coroutine_handle<> waiting;
  int caught = 0;
};

TEST_F(Coroutine, TimeInAnAwaitIsWaitAndOtherWorkIsNotCharged) {
  request([this] { return Gate(waiting); });
  {
    OBS_PHASE("other");
    clock.advance(microseconds(400));
  }
  EXPECT_EQ(figures({"request"}), "calls 0 self 10 total 30 wait 400 duration 0");
  resume_after(100);
  expect_request_waited(500);
  EXPECT_EQ(figures({"other"}), "calls 1 self 400 total 400 wait 0 duration 400");
}

TEST_F(Coroutine, GoesOnOnAnotherThreadInsideThatThreadsPhase) {
  request([this] { return Gate(waiting); });
  std::thread([this] {
    OBS_PHASE("loop");
    resume_after(7);
  }).join();
  expect_request_waited(7);
  EXPECT_EQ(figures({"loop"}), "calls 1 self 7 total 7 wait 0 duration 10");
}

TEST_F(Coroutine, AwaitsANamedAwaiterInPlace) {
  Gate gate(waiting);
  request([&gate]() -> Gate& { return gate; });
  resume_after(5);
  expect_request_waited(5);
}

struct WithMemberOperator {
  std::coroutine_handle<>* waiting;
  Gate operator co_await() && { return Gate(*waiting); }
};

TEST_F(Coroutine, UsesAMemberOperator) {
  request([this] { return WithMemberOperator{&waiting}; });
  resume_after(5);
  expect_request_waited(5);
}

struct WithFreeOperator {
  std::coroutine_handle<>* waiting;
};
Gate operator co_await(WithFreeOperator awaitable) { return Gate(*awaitable.waiting); }

TEST_F(Coroutine, UsesAFreeOperator) {
  request([this] { return WithFreeOperator{&waiting}; });
  resume_after(5);
  expect_request_waited(5);
}

TEST_F(Coroutine, ReadyAwaitableDoesNotSuspend) {
  struct Ready : std::suspend_never {
    explicit Ready(observatory::testing::ManualClock& manual) : clock(&manual) {}
    [[nodiscard]] bool await_ready() const {
      clock->advance(microseconds(1));
      return true;
    }
    observatory::testing::ManualClock* clock;
  };
  request([this] { return Ready(clock); });
  EXPECT_EQ(figures({"request", "read"}), "calls 1 self 24 total 24 wait 0 duration 24");
}

TEST_F(Coroutine, AwaiterMayDeclineToSuspend) {
  struct Declines : std::suspend_always {
    bool await_suspend(std::coroutine_handle<> /*coroutine*/) { return false; }
  };
  request([] { return Declines(); });
  expect_request_waited(0);
}

TEST_F(Coroutine, AwaiterMayTransferControlAndSeesThePromisesType) {
  struct Transfers : std::suspend_always {
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Eager::promise_type> coroutine) { return coroutine; }
  };
  request([] { return Transfers(); });
  expect_request_waited(0);
}

TEST_F(Coroutine, TaskRunsAgainWhenSuspendingThrows) {
  struct Throws : std::suspend_always {
    void await_suspend(std::coroutine_handle<> /*coroutine*/) { throw std::runtime_error("no"); }
  };
  request([] { return Throws(); });
  EXPECT_EQ(caught, 1);
  expect_request_waited(0);
}

TEST_F(Coroutine, TaskRunsAgainWhenTheResultIsAnException) {
  struct Fails : Gate {
    using Gate::Gate;
    void await_resume() { throw std::runtime_error("no"); }
  };
  request([this] { return Fails(waiting); });
  resume_after(5);
  EXPECT_EQ(caught, 1);
  expect_request_waited(5);
}

TEST_F(Coroutine, DestroyedInMidWaitOnAnotherThreadEndsItsPhases) {
  request([this] { return Gate(waiting); });
  clock.advance(microseconds(5));
  std::thread([this] { waiting.destroy(); }).join();
  EXPECT_EQ(figures({"request"}), "calls 1 self 10 total 30 wait 5 duration 35");
  EXPECT_EQ(figures({"request", "read"}), "calls 1 self 20 total 20 wait 5 duration 25");
}

struct GivesOwner : std::suspend_never {
  explicit GivesOwner(int value) : owner(std::make_unique<int>(value)) {}
  std::unique_ptr<int> await_resume() { return std::move(owner); }
  std::unique_ptr<int> owner;
};

struct GivesReference : std::suspend_never {
  explicit GivesReference(int& place) : target(&place) {}
  int& await_resume() { return *target; }
  int* target;
};

Eager copy_result_into(int& place) {
  observatory::Task task("request");
  auto kept_for_later = suspending(task, GivesOwner(42));
  const std::unique_ptr<int> owner = co_await kept_for_later;
  int& result = co_await suspending(task, GivesReference(place));
  result = *owner;
}

TEST_F(Coroutine, MoveOnlyValuesAndReferencesComeThrough) {
  int place = 0;
  copy_result_into(place);
  EXPECT_EQ(place, 42);
}

}  // namespace
}  // namespace coroutine_test
