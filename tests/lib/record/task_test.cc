#include <optional>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using Contexts = Timed;
using Tasks = Timed;

TEST_F(Contexts, JobRecordsUnderItsParentAndTheWorkerGoesBack) {
  Worker worker;
  Phase request("request");
  const Context parent = current_context();
  worker.run([&] {
    OBS_PHASE("pool");
    {
      const Phase job(parent, "job");
      pass(10ns);
      call("step", 20ns);
    }
    call("idle", 5ns);
  });
  request.end();
  EXPECT_THAT(rows(), ElementsAre("request calls=1 total=65 self=35", "request/job calls=1 total=30 self=10",
                                  "request/job/step calls=1 total=20 self=20", "pool calls=1 total=5 self=0",
                                  "pool/idle calls=1 total=5 self=5"));
}

TEST_F(Contexts, OutliveTheirPhaseAndThreadAndDefaultToTheRoot) {
  Context parent;
  std::thread([&] {
    OBS_PHASE("gone");
    parent = current_context();
  }).join();
  {
    const Phase job(parent, "job");
    pass(3ns);
    const Phase top(Context(), "top");
    pass(4ns);
  }
  EXPECT_THAT(rows(), ElementsAre("gone calls=1 total=3 self=0", "gone/job calls=1 total=3 self=3",
                                  "top calls=1 total=4 self=4"));
}

TEST_F(Tasks, OneMadeWhileRecordingIsOffStillTakesItsPhasesAlong) {
  Worker worker;
  set_enabled(false);
  Task connection("connection");
  Task inner("inner");
  connection.suspend();
  set_enabled(true);
  std::optional<Phase> request;
  worker.run([&] {
    connection.resume();
    request.emplace("request");
    pass(1ns);
    inner.suspend();
    call("unrelated", 100ns);
    connection.end();
  });
  inner.resume();
  pass(2ns);
  request.reset();
  inner.end();
  EXPECT_THAT(rows(), ElementsAre("request calls=1 total=3 self=3 wait=100", "unrelated calls=1 total=100 self=100"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Tasks, RunningIsSelfSuspendedIsWaitAndTheWholeIsOneCall) {
  Worker worker;
  Task task("request");
  pass(1ns);
  Phase inner("fetch");
  pass(2ns);
  task.suspend();
  task.suspend();
  call("other", 100ns);
  EXPECT_THAT(rows(),
              ElementsAre("request calls=0 open=1 total=3 self=1 wait=100",
                          "request/fetch calls=0 open=1 total=2 self=2 wait=100", "other calls=1 total=100 self=100"));
  EXPECT_THAT(snapshot().threads.at(0).stack, IsEmpty());
  worker.run([&] {
    OBS_PHASE("loop");
    task.resume();
    task.resume();
    pass(4ns);
    inner.end();
    call("reply", 8ns);
    task.end();
    pass(16ns);
  });
  EXPECT_THAT(rows(),
              ElementsAre("request calls=1 total=15 self=1 wait=100", "request/fetch calls=1 total=6 self=6 wait=100",
                          "request/reply calls=1 total=8 self=8", "other calls=1 total=100 self=100",
                          "loop calls=1 total=16 self=16"));
  EXPECT_EQ(row({"request"}).duration->sum_ns, 115U);
  EXPECT_EQ(row({"request", "fetch"}).duration->sum_ns, 106U);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Tasks, ManyShortTurnsOnTwoThreadsAddUpAndKeepTheirBytesApart) {
  Worker worker;
  Task task("task");
  const auto turn = [&] {
    OBS_PHASE("loop");
    record_allocation(100);
    task.resume();
    pass(3ns);
    task.suspend();
    pass(2ns);
    record_free(100);
  };
  task.suspend();
  for (int i = 0; i < 10; ++i) {
    turn();
    worker.run(turn);
  }
  EXPECT_THAT(rows(), ElementsAre("task calls=0 open=1 total=60 self=60 wait=40", "loop calls=20 total=40 self=40"));
  task.resume();
  record_allocation(7);
  task.end();
  EXPECT_EQ(row({"task"}).duration->sum_ns, 100U);
  EXPECT_EQ(memory(row({"task"})), "7/7/7");
  EXPECT_EQ(memory(row({"loop"})), "2000/100/100");
}

TEST_F(Tasks, OneDestroyedWhileSuspendedEndsProperly) {
  std::optional<Task> task;
  std::optional<Phase> inner;
  std::thread([&] {
    task.emplace("request");
    inner.emplace("fetch");
    pass(1ns);
    task->suspend();
  }).join();
  pass(10ns);
  // In the order of a coroutine frame's destruction.
  inner.reset();
  task.reset();
  pass(100ns);
  EXPECT_THAT(rows(),
              ElementsAre("request calls=1 total=1 self=0 wait=10", "request/fetch calls=1 total=1 self=1 wait=10"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Tasks, CarryTheirCaptureDetailAndMemory) {
  Worker worker;
  Task task("request");
  Capture run("query", "select 1");
  record_allocation(100);
  pass(1ns);
  task.suspend();
  record_allocation(5000);
  pass(10ns);
  Snapshot one;
  worker.run([&] {
    record_allocation(7000);
    task.resume();
    record_allocation(20);
    call("scan", 2ns);
    one = run.finish();
    task.end();
  });
  EXPECT_THAT(rows(one), ElementsAre("query calls=1 total=3 self=1 wait=10", "query/scan calls=1 total=2 self=2"));
  EXPECT_EQ(one.elapsed_ns, 13U);
  EXPECT_EQ(memory(row({"query"}, one)), "120/120/120 select 1");
  EXPECT_EQ(memory(row({"request", "query"})), "120/120/120 select 1");
}

TEST_F(Tasks, PhaseThatEndsWhileItsTaskIsSuspendedDoesNotComeBack) {
  Task task("request");
  Phase read("read");
  pass(1ns);
  task.suspend();
  read.end();
  task.resume();
  call("parse", 10ns);
  task.end();
  EXPECT_THAT(rows(), ElementsAre("request calls=1 total=11 self=0", "request/read calls=1 total=1 self=1",
                                  "request/parse calls=1 total=10 self=10"));
}

TEST_F(Tasks, KeepTheDetailTheyStartedUnder) {
  for (const std::string started_under : {"", "a.cc"}) {
    Phase origin("origin " + started_under);
    if (!started_under.empty()) origin.set_detail(started_under);
    Task task("task");
    task.suspend();
    origin.end();
    const Phase other("other");
    other.set_detail("b.cc");
    task.resume();
    record_allocation(1);
    task.end();
    EXPECT_EQ(row({"origin " + started_under, "task"}).memory->peak_detail, started_under);
  }
}

TEST_F(Tasks, WaitSpansAResetLikeAnyOtherTime) {
  Task task("request");
  task.suspend();
  pass(100ns);
  reset();
  pass(30ns);
  EXPECT_THAT(rows(), ElementsAre("request calls=0 open=1 total=0 self=0 wait=30"));
}

}  // namespace
}  // namespace observatory
