#include <dlfcn.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <map>
#include <thread>

#include "cpu_time.h"
#include "hard_frames.h"
#include "known_mix.h"
#include "readings.h"

namespace observatory {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Functions = std::vector<FunctionStats>;

/// The time in and under the functions whose name has this text.
double ms_in(const Functions& functions, std::string_view text) {
  double sum = 0;
  for (const FunctionStats& function : functions) {
    sum += function.name.find(text) != std::string::npos ? in_ms(function.cpu_ns) : ms_in(function.children, text);
  }
  return sum;
}

FunctionStats costliest(const Functions& functions) {
  return functions.empty() ? FunctionStats{} : std::ranges::max(functions, {}, &FunctionStats::cpu_ns);
}

std::size_t levels_of(const Functions& functions) {
  std::size_t levels = 0;
  for (const FunctionStats& function : functions) levels = std::max(levels, 1 + levels_of(function.children));
  return levels;
}

/// Those of this process. Timers get the lowest free numbers in turn.
int timer_count() {
  int count = 0;
  for (int timer = 0; timer < 1000; ++timer) count += syscall(SYS_timer_getoverrun, timer) >= 0 ? 1 : 0;
  return count;
}

bool has_default_action() {
  struct sigaction action {};
  sigaction(SIGURG, nullptr, &action);
  return action.sa_handler == SIG_DFL;
}

void run_plugin(const std::string& path) {
  void* plugin = dlopen(path.c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  reinterpret_cast<int (*)(int)>(dlsym(plugin, "plugin_work"))(300);
  dlclose(plugin);
}

// On a crowded core the kernel's tick can miss a thread for a while, so a sample may come late.
constexpr double tolerance_ms = 90;

TEST(Functions, StartAtTheOpenerAndHaveInlinedFramesFileAndLine) {
  set_profiling({.functions = true});
  mix::run(200ms);
  const FunctionStats opener = costliest(phase_at({"mix"}).functions);
  EXPECT_THAT(opener.name, StartsWith("mix::run(std::chrono::duration<"));
  EXPECT_NEAR(in_ms(opener.cpu_ns), 800, tolerance_ms);
  const FunctionStats heavy = costliest(opener.children);
  EXPECT_THAT(heavy.name, StartsWith("mix::heavy("));
  EXPECT_THAT(heavy.file, EndsWith("known_mix.cc"));
  EXPECT_EQ(heavy.line, mix::line_of_heavy);
  EXPECT_NEAR(in_ms(heavy.cpu_ns), 600, tolerance_ms);
  EXPECT_NEAR(ms_in(opener.children, "mix::inlined("), 200, tolerance_ms);
  EXPECT_EQ(declined(), "");
}

TEST(Functions, StartAtAnOpenerThatIsInlinedOrNamesItsPhaseAtRunTime) {
  set_profiling({.functions = true});
  mix::run_inlined_opener(200ms);
  EXPECT_THAT(costliest(phase_at({"inner"}).functions).name, StartsWith("mix::opener("));
  {
    const Phase named("named");
    mix::descend(0, 200ms);
  }
  EXPECT_THAT(costliest(phase_at({"named"}).functions).name, HasSubstr("::TestBody()"));
}

TEST(Functions, ALongNameLosesItsInnerTemplateArgumentsAndKeepsItsOwn) {
  set_profiling({.functions = true});
  mix::run_long_name(200ms);
  EXPECT_THAT(
      costliest(costliest(phase_at({"long"}).functions).children).name,
      StartsWith("mix::Table<mix::Table<...>, mix::Table<...>, mix::Table<...> >::store(std::chrono::duration<"));
}

TEST(Functions, AreOfSelfTimeAndOfTimeOutsideEveryPhase) {
  set_profiling({.functions = true});
  {
    OBS_PHASE("outer");
    mix::run(50ms);
    std::this_thread::sleep_for(200ms);
  }
  mix::descend(0, 300ms);
  const Snapshot now = snapshot();
  EXPECT_LT(ms_in(phase_at({"outer"}, now).functions, ""), tolerance_ms);
  EXPECT_NEAR(ms_in(now.outside_functions, "mix::heavy("), 300, tolerance_ms);
  EXPECT_EQ(costliest(now.outside_functions).name, "_start");
}

TEST(Functions, FollowWindowsResetsDumpsAndMerges) {
  set_profiling({.functions = true});
  mix::run(100ms);
  const Snapshot first = snapshot();
  reset();
  mix::run(50ms);
  set_profiling({});
  const Snapshot second = snapshot();
  const double second_ms = ms_in(phase_at({"mix"}, second).functions, "");
  EXPECT_NEAR(second_ms, 200, tolerance_ms);
  EXPECT_EQ(ms_in(phase_at({"mix"}, second - first).functions, ""), second_ms);
  Zone zone;
  const Snapshot read = read_dump(report(second, zone, Format::json)).snapshot;
  EXPECT_EQ(ms_in(phase_at({"mix"}, merge({first, read})).functions, "heavy"),
            ms_in(phase_at({"mix"}, snapshot({.since_start = true})).functions, "heavy"));
  EXPECT_TRUE(phase_at({"mix"}, snapshot({.functions = false})).functions.empty());
}

TEST(Functions, AreSampledOnAThreadThatWasComputingWhenSwitchedOn) {
  std::latch inside(1);
  std::atomic<bool> done = false;
  std::thread worker([&] {
    OBS_PHASE("long");
    inside.count_down();
    while (!done) mix::descend(0, 10ms);
  });
  inside.wait();
  set_profiling({.functions = true});
  while (ms_in(phase_at({"long"}).functions, "mix::heavy(") < 50) std::this_thread::yield();
  done = true;
  worker.join();
}

TEST(Functions, ADeepStackKeepsItsInnermostCalls) {
  set_profiling({.functions = true});
  {
    OBS_PHASE("deep");
    mix::descend(500, 200ms);
  }
  const Functions functions = phase_at({"deep"}).functions;
  EXPECT_EQ(costliest(functions).name, "(outer calls left out)");
  EXPECT_LE(levels_of(functions), 48U);
  EXPECT_NEAR(ms_in(functions, "mix::heavy("), 200, tolerance_ms);
}

TEST(Functions, KeepTheirNamesAfterDlcloseAndNeverTakeThoseOfARebuiltPlugin) {
  const std::string path = ::testing::TempDir() + "observatory-plugin-" + std::to_string(getpid()) + ".so";
  set_profiling({.functions = true});
  for (const auto& [name, file] : {std::pair{"first", FIRST_PLUGIN}, {"second", SECOND_PLUGIN}}) {
    std::filesystem::copy_file(file, path, std::filesystem::copy_options::overwrite_existing);
    {
      const Phase phase(name);
      run_plugin(path);
    }
    EXPECT_NEAR(ms_in(phase_at({name}).functions, std::string("hot_in_") + name), 300, tolerance_ms);
  }
  std::filesystem::remove(path);
  EXPECT_EQ(ms_in(phase_at({"second"}).functions, "hot_in_first"), 0);
  EXPECT_NEAR(ms_in(phase_at({"first"}).functions, "hot_in_first"), 300, tolerance_ms);
}

TEST(Functions, OfAStrippedModuleAreItsNameAndTheirOffset) {
  set_profiling({.functions = true});
  {
    OBS_PHASE("stripped");
    run_plugin(STRIPPED_PLUGIN);
  }
  FunctionStats function = costliest(phase_at({"stripped"}).functions);
  while (function.name != "plugin_work" && !function.children.empty()) function = costliest(function.children);
  const FunctionStats hot = costliest(function.children);
  EXPECT_THAT(hot.name, StartsWith("libstripped_plugin.so+0x"));
  EXPECT_NEAR(in_ms(hot.cpu_ns), 300, tolerance_ms);
}

TEST(Functions, GiveThreadsThatLiveForLessThanAKernelTickTheirShare) {
  set_profiling({.functions = true});
  // The threads count steps, since reading their CPU clocks would move them off the ticks, as compute_for explains.
  const auto take_steps = [](std::int64_t steps) {
    for (std::int64_t i = 0; i < steps; ++i) asm volatile("");
  };
  const std::chrono::nanoseconds start = thread_cpu_time();
  take_steps(20'000'000);
  const std::int64_t steps = 20'000'000 * 2ms / (thread_cpu_time() - start);
  std::chrono::nanoseconds computed{};
  for (int round = 0; computed < 600ms; ++round) {
    std::thread([&] {
      // On a crowded core a new thread starts just after a tick, and would always miss the next.
      const std::int64_t steps_before = steps * (round * 617 % 4000) / 2000;
      take_steps(steps_before);
      OBS_PHASE("request");
      take_steps(steps);
      computed += thread_cpu_time() * steps / (steps_before + steps);
    }).join();
  }
  EXPECT_THAT(ms_in(phase_at({"request"}).functions, ""), ::testing::AllOf(::testing::Gt(200), ::testing::Lt(1100)));
}

TEST(Functions, SurviveTheInstructionsWhoseUnwindTablesAreWrong) {
  set_profiling({.functions = true});
  const std::map<std::string, void (*)(std::chrono::milliseconds)> stages{
      {"throw_and_catch", hard::throw_and_catch},
      {"swapcontext", hard::switch_fibers},
      {"spin_with_frame_pointer", hard::compute_with_wild_frame_pointer}};
  for (const auto& [name, stage] : stages) {
    {
      OBS_PHASE("hard");
      stage(200ms);
    }
    EXPECT_GT(ms_in(phase_at({"hard"}).functions, name), 0) << name;
  }
}

TEST(Functions, AreFollowedThroughARealignedStack) {
  set_profiling({.functions = true});
  {
    OBS_PHASE("hard");
    hard::compute_on_realigned_stack(200ms);
  }
  const FunctionStats opener = costliest(phase_at({"hard"}).functions);
  EXPECT_THAT(opener.name, HasSubstr("TestBody"));
  EXPECT_NEAR(ms_in(opener.children, "compute_on_realigned_stack"), 200, tolerance_ms);
}

TEST(Functions, AreSampledInAHostsHandlerUnlessItHasAStackOfItsOwn) {
  set_profiling({.functions = true});
  std::vector<char> memory(std::size_t{1} << 17);
  const stack_t own{memory.data(), 0, memory.size()};
  stack_t earlier{};
  ASSERT_EQ(sigaltstack(&own, &earlier), 0);
  for (const int flags : {0, SA_ONSTACK}) {
    const Phase phase(flags == 0 ? "shared" : "own");
    struct sigaction action {};
    action.sa_handler = [](int) { hard::compute_on_realigned_stack(200ms); };
    action.sa_flags = flags;
    sigaction(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
  }
  sigaltstack(&earlier, nullptr);
  EXPECT_NEAR(ms_in(phase_at({"shared"}).functions, "compute_on_realigned_stack"), 200, tolerance_ms);
  EXPECT_EQ(ms_in(phase_at({"own"}).functions, "compute_on_realigned_stack"), 0);
}

TEST(Functions, InstallNothingUntilSwitchedOnAndLeaveNothingAfterwards) {
  OBS_PHASE("open");
  EXPECT_TRUE(timer_count() == 0 && has_default_action());
  set_profiling({.functions = true});
  std::thread([] {
    OBS_PHASE("thread");
    EXPECT_EQ(timer_count(), 2);
  }).join();
  EXPECT_TRUE(timer_count() == 1 && !has_default_action());
  set_profiling({});
  EXPECT_TRUE(timer_count() == 0 && has_default_action());
  while (std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) != 1) std::this_thread::yield();
}

TEST(Functions, AreDeclinedIfTheHostHandlesTheSignalFirstOrLater) {
  const auto hosts = +[](int) {};
  OBS_PHASE("open");
  std::signal(SIGURG, hosts);
  set_profiling({.functions = true});
  EXPECT_THAT(declined(), HasSubstr("handles or ignores SIGURG"));
  EXPECT_EQ(timer_count(), 0);
  EXPECT_EQ(std::signal(SIGURG, SIG_DFL), hosts);

  set_profiling({.functions = true});
  EXPECT_EQ(timer_count(), 1);
  std::signal(SIGURG, hosts);
  while (timer_count() != 0) std::this_thread::yield();
  set_profiling({});
  EXPECT_EQ(std::signal(SIGURG, SIG_DFL), hosts);
}

TEST(Functions, AreDeclinedOnAThreadThatBlocksTheSignal) {
  set_profiling({.functions = true});
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  mix::run(10ms);
  sigpending(&signals);
  EXPECT_EQ(sigismember(&signals, SIGURG), 0);
  EXPECT_THAT(declined(), HasSubstr("a thread that blocks SIGURG"));
}

TEST(Functions, StopOnAThreadThatBlocksTheSignalLaterAndLetsItThroughToWait) {
  set_profiling({.functions = true});
  OBS_PHASE("open");
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  int interruptions = 0;
  for (int round = 0; round < 10; ++round) {
    compute_for(25ms);
    const timespec briefly{0, 1};
    interruptions += ppoll(nullptr, 0, &briefly, &none) < 0 ? 1 : 0;
  }
  EXPECT_EQ(interruptions, 1);
  while (declined().empty()) std::this_thread::yield();
  EXPECT_THAT(declined(), HasSubstr("a thread that blocks SIGURG"));
}

}  // namespace
}  // namespace observatory
