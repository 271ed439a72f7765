// Threads that stay blocked are left behind, since each case has a process of its own.
#include <arpa/inet.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <mutex>
#include <thread>

#include "readings.h"
#include "waiters.h"

namespace observatory {
namespace {

#ifdef HAS_SANITIZER
// Clang links these into the program itself.
constexpr const char* interceptor = "((poll|read|write);)?";
#else
constexpr const char* interceptor = "";
#endif

using namespace std::chrono_literals;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

template <class Condition>
void await(Condition holds) {
  while (!holds()) std::this_thread::sleep_for(5ms);
}

template <class Body>
void start_thread(const char* name, Body body) {
  std::thread([=] {
    set_thread_name(name);
    body();
  }).detach();
}

/// Once it has been in one wait of that kind for a while, since its first record may wait for a lock too.
ThreadWait wait_of(std::string_view thread, std::string_view kind) {
  ThreadWait found;
  await([&] {
    for (const ThreadStats& one : snapshot().threads) {
      if (one.name == thread && one.wait && one.wait->kind == kind && !one.stack.empty()) found = *one.wait;
    }
    return found.blocked_ns > 2e7;
  });
  return found;
}

std::string stack_text(const std::vector<FunctionStats>& functions) {
  return functions.empty() ? "" : functions[0].name + ';' + stack_text(functions[0].children);
}

std::string tree_report() {
  Zone zone;
  return std::string(report(snapshot(), zone));
}

void expect_whole_stacks(const Waiters& waiters) {
  static Obstacles& all = *new Obstacles;
  ASSERT_EQ(pipe(all.empty_pipe.data()) + pipe(all.full_pipe.data()), 0);
  all.mutex.lock();
  all.shared.lock();
  OBS_PHASE("compaction");
  OBS_PHASE("fsync");
  for (const Waiter& waiter : waiters.all) start_thread(waiter.function, [&] { waiters.outer(waiter, all); });
  set_profiling({.waits = true});
  for (const Waiter& waiter : waiters.all) {
    SCOPED_TRACE(waiter.function);
    const ThreadWait wait = wait_of(waiter.function, waiter.kind);
    EXPECT_EQ(wait.on, waiter.on);
    EXPECT_EQ(wait.holder, wait.kind == "lock" ? gettid() : 0U);
    EXPECT_FALSE(wait.deadlocked);
    EXPECT_THAT(stack_text(wait.functions),
                ContainsRegex(std::string("^[^;]*outer[^;]*;[^;]*middle[^;]*;[^;]*") + waiter.function +
                              "[^;]*;([^;]*read_some[^;]*;)?" + interceptor + '$'));
  }
  await([] {
    const PhaseStats phase = phase_at({"wait"});
    const auto lock = std::ranges::find(phase.waits, "compaction/fsync", &WaitStats::on);
    return lock != phase.waits.end() && phase.blocked_ns > 1e8 && lock->blocked_ns > phase.self_ns / 5;
  });
  EXPECT_THAT(tree_report(), ContainsRegex("waiters.cc:[0-9]+ +lock, held by compaction/fsync, in [^\n]*_mutex"));
  EXPECT_EQ(all.woken, 0);
  EXPECT_EQ(declined(), "");
}

TEST(Waits, OfAThreadThatMarksNoPhaseAreUnderItsName) {
  std::thread([] {
    pthread_setname_np(pthread_self(), "pool");
    for (;;) std::this_thread::sleep_for(20ms);
  }).detach();
  set_profiling({.waits = true});
  await([] {
    return std::ranges::any_of(snapshot().outside_waits, [](const WaitStats& wait) {
      return wait.kind == "sleep" && std::ranges::count(wait.functions, "(thread pool)", &FunctionStats::name) == 1;
    });
  });
  for (const WaitStats& wait : snapshot().outside_waits) {
    for (const FunctionStats& row : wait.functions) EXPECT_FALSE(row.name.starts_with("(thread obs-")) << row.name;
  }
}

TEST(Waits, ASlowRunAndAnIncidentHaveTheirOwnAsSoonAsTheyEnd) {
  set_profiling({.waits = true});
  set_budget("get", 1ms);
  std::mutex table;
  std::latch is_held(1);
  std::jthread holder([&] {
    OBS_PHASE("compaction");
    const std::lock_guard lock(table);
    is_held.count_down();
    await([] { return std::ranges::count(phase_at({"get", "find"}).waits, "compaction", &WaitStats::on) == 1; });
  });
  {
    OBS_PHASE("before");
    is_held.wait();
    await([] { return !phase_at({"before"}).waits.empty(); });
  }
  {
    const Capture run("get");
    OBS_PHASE("find");
    const std::lock_guard lock(table);
  }
  Zone zone;
  const Snapshot now = read_dump(report(snapshot({.trace = true}), zone, Format::json)).snapshot;
  const auto ns_in = [](const std::vector<WaitStats>& waits, std::string_view on) {
    const auto found = std::ranges::find(waits, on, &WaitStats::on);
    return found == waits.end() ? -1 : found->blocked_ns;
  };
  const double all_ns = ns_in(phase_at({"get", "find"}, now).waits, "compaction");
  EXPECT_GT(all_ns, 0);
  EXPECT_EQ(ns_in(now.slowest.at(0).runs.at(0).phases.at(0).children.at(0).waits, "compaction"), all_ns);
  const std::vector<WaitStats>& waits = now.trace.value().incidents.at(0).waits;
  EXPECT_EQ(ns_in(waits, "compaction"), all_ns);
  EXPECT_EQ(std::ranges::count(waits, "sleep", &WaitStats::kind), 0);
}

TEST(Waits, HaveKindObjectAndWholeStackUnoptimized) { expect_whole_stacks(unoptimized_waiters); }
TEST(Waits, HaveKindObjectAndWholeStackOptimized) { expect_whole_stacks(optimized_waiters); }
TEST(Waits, HaveKindObjectAndWholeStackWithFramePointers) { expect_whole_stacks(framed_waiters); }

TEST(Waits, OfALongSleepAddUpToNoMoreThanItsTimeAndStopWithTheSwitch) {
  set_profiling({.waits = true});
  start_thread("sleeper", [] {
    OBS_PHASE("sleep");
    pause();
  });
  const auto slept_ns = [](const PhaseStats& phase) {
    const auto found = std::ranges::find(phase.waits, "sleep", &WaitStats::kind);
    return found == phase.waits.end() ? 0 : found->blocked_ns;
  };
  wait_of("sleeper", "sleep");
  const Snapshot first = snapshot();
  await([&] { return slept_ns(phase_at({"sleep"}, snapshot() - first)) > 2e8; });
  const double sampled_ns = slept_ns(phase_at({"sleep"}));
  // The first sample stands for the time since the round before it, which is five periods at most.
  EXPECT_LT(sampled_ns, phase_at({"sleep"}).self_ns + 1e9);
  set_profiling({});
  const Snapshot last = snapshot();
  EXPECT_EQ((snapshot() - last).waits_profiled_ns, 0);
  EXPECT_TRUE(std::ranges::none_of(last.threads, [](const ThreadStats& one) { return one.wait.has_value(); }));
}

TEST(Waits, NameASocketByItsServersEndAndAChild) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  auto* any = reinterpret_cast<sockaddr*>(&address);
  ASSERT_EQ(bind(listener, any, size) + listen(listener, 1) + getsockname(listener, any, &size), 0);
  const pid_t child = fork();
  if (child == 0) _exit(prctl(PR_SET_PDEATHSIG, SIGKILL) + pause());
  start_thread("server", [=] {
    OBS_PHASE("accept");
    accept(listener, nullptr, nullptr);
  });
  start_thread("parent", [=] {
    OBS_PHASE("reap");
    waitpid(child, nullptr, 0);
  });
  set_profiling({.waits = true});
  EXPECT_EQ(wait_of("server", "read").on, "tcp 127.0.0.1:" + std::to_string(ntohs(address.sin_port)));
  EXPECT_EQ(wait_of("parent", "child").on, "");
  kill(child, SIGKILL);
}

TEST(Waits, NameAServerWhosePortIsAboveItsClients) {
  const auto bind_to_free_port = [](int socket, std::uint16_t port) {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    for (;; port += 2) {
      address.sin_port = htons(port);
      if (bind(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return address;
    }
  };
  const int server = socket(AF_INET, SOCK_DGRAM, 0);
  const int client = socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in address = bind_to_free_port(server, 50'051);
  bind_to_free_port(client, 40'000);
  ASSERT_EQ(connect(client, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  start_thread("client", [=] {
    OBS_PHASE("call");
    char byte = 0;
    recv(client, &byte, 1, 0);
  });
  set_profiling({.waits = true});
  EXPECT_EQ(wait_of("client", "read").on, "udp 127.0.0.1:" + std::to_string(ntohs(address.sin_port)));
}

TEST(Waits, HoldUpNoSnapshotInAChildThatInheritsTheLoadersLock) {
  static std::latch is_held(1);
  static std::latch has_forked(1);
  const std::jthread holder([] {
    dl_iterate_phdr(
        [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* /*none*/) {
          is_held.count_down();
          has_forked.wait();
          return 1;
        },
        nullptr);
  });
  is_held.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    set_profiling({.waits = true});
    OBS_PHASE("sleep");
    std::this_thread::sleep_for(100ms);
    _exit(snapshot().phases.empty() ? 1 : 0);
  }
  has_forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Waits, NameACycleOfMutexesAsADeadlockButNotAThreadBehindIt) {
  static auto& locks = *new std::array<std::mutex, 3>;
  static auto& both_held = *new std::latch(2);
  set_profiling({.waits = true});
  for (const int own : {0, 1}) {
    start_thread(own == 0 ? "left" : "right", [own] {
      OBS_PHASE("transfer");
      locks.at(own).lock();
      both_held.arrive_and_wait();
      locks.at(1 - own).lock();
    });
  }
  both_held.wait();
  start_thread("behind", [] {
    OBS_PHASE("audit");
    locks[0].lock();
  });
  await([] { return wait_of("left", "lock").deadlocked && wait_of("right", "lock").deadlocked; });
  EXPECT_FALSE(wait_of("behind", "lock").deadlocked);
  EXPECT_THAT(tree_report(), ContainsRegex("Deadlock: (left|right) \\([0-9]+\\) waits for a lock held by (left|right) "
                                           "\\([0-9]+\\), which waits for one held by (left|right) "));
}

TEST(Waits, NameADeadlockThroughAThreadThatMarksNoPhase) {
  static auto& locks = *new std::array<std::mutex, 2>;
  static auto& both_held = *new std::latch(2);
  static constexpr auto cross = [](int own) {
    locks.at(own).lock();
    both_held.arrive_and_wait();
    locks.at(1 - own).lock();
  };
  set_profiling({.waits = true});
  std::thread(cross, 0).detach();
  start_thread("marked", [] {
    OBS_PHASE("transfer");
    cross(1);
  });
  await([] { return wait_of("marked", "lock").deadlocked; });
  EXPECT_THAT(tree_report(), ContainsRegex("Deadlock: marked \\([0-9]+\\) waits for a lock held by thread [0-9]+"));
}

TEST(Waits, AreAbsentWithTheCauseAfterAChangeOfUser) {
  ASSERT_EQ(prctl(PR_SET_DUMPABLE, 0), 0);
  if (getuid() == 0) {
    ASSERT_EQ(setuid(65534), 0);
  }
  OBS_PHASE("serve");
  set_profiling({.waits = true});
  EXPECT_THAT(declined(), HasSubstr("as it does after a change of user"));
  EXPECT_EQ(snapshot().waits_profiled_ns, 0);
  // LeakSanitizer could not look at such a process.
  std::_Exit(HasFailure() ? 1 : 0);
}

}  // namespace
}  // namespace observatory
