#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <observatory/c.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

auto handler_of(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler;
}

bool has_default_action() { return handler_of(SIGURG) == SIG_DFL; }

std::size_t entries_in(const Functions& functions) {
  std::size_t entries = functions.size();
  for (const FunctionStats& function : functions) entries += entries_in(function.children);
  return entries;
}

std::string tree_of(const Snapshot& from) {
  Zone zone;
  return std::string(report(from, zone));
}

bool perf_events_are_allowed() {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.exclude_kernel = 1;
  return prctl(PR_GET_SECCOMP) == 0 &&
         close(static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, 0))) == 0;
}

bool has_perf_event() {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator<char>(maps), {}).find("perf_event") != std::string::npos;
}

/// As systemd's filters do, it answers by killing the process.
void forbid_perf_events() {
  std::array<sock_filter, 4> steps{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

/// Computes until the phase "wait" has a new sample, so that sampling is known to work.
void compute_until_sampled() {
  const double before_ms = ms_in(phase_at({"wait"}).functions, "mix::heavy(");
  while (ms_in(phase_at({"wait"}).functions, "mix::heavy(") == before_ms) {
    OBS_PHASE("wait");
    mix::descend(0, 20ms);
  }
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

TEST(Functions, AreSampledInAHostsHandlerUnlessItsOwnStackLacksRoom) {
  set_profiling({.functions = true});
  std::vector<char> memory(std::size_t{1} << 17);
  static const char* handlers_frame = nullptr;
  const auto ms_sampled_in = [&](const char* name, int flags, std::size_t size) {
    const stack_t own{std::to_address(memory.end()) - size, 0, size};
    stack_t earlier{};
    EXPECT_EQ(sigaltstack(&own, &earlier), 0);
    struct sigaction action {};
    action.sa_handler = [](int) {
      handlers_frame = static_cast<const char*>(__builtin_frame_address(0));
      hard::compute_on_realigned_stack(200ms);
    };
    action.sa_flags = flags;
    sigaction(SIGUSR1, &action, nullptr);
    {
      const Phase phase(name);
      raise(SIGUSR1);
    }
    sigaltstack(&earlier, nullptr);
    return ms_in(phase_at({name}).functions, "compute_on_realigned_stack");
  };
  EXPECT_NEAR(ms_sampled_in("shared", 0, memory.size()), 200, tolerance_ms);
  EXPECT_NEAR(ms_sampled_in("large", SA_ONSTACK, memory.size()), 200, tolerance_ms);
  const auto kernels_bytes = static_cast<std::size_t>(std::to_address(memory.end()) - handlers_frame);
  EXPECT_EQ(ms_sampled_in("small", SA_ONSTACK, 2 * kernels_bytes + 7000), 0);
}

TEST(Functions, InstallNothingUntilSwitchedOnAndLeaveNothingAfterwards) {
  OBS_PHASE("open");
  EXPECT_TRUE(timer_count() == 0 && has_default_action());
  set_profiling({.functions = true});
  std::thread([] {
    OBS_PHASE("thread");
    EXPECT_EQ(timer_count(), 2);
  }).join();
  while (timer_count() != 1) std::this_thread::yield();
  EXPECT_FALSE(has_default_action());
  while (perf_events_are_allowed() && !has_perf_event()) compute_for(20ms);
  set_profiling({});
  EXPECT_TRUE(timer_count() == 0 && has_default_action());
  while (std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) != 1) std::this_thread::yield();
  EXPECT_FALSE(has_perf_event());
}

std::atomic<int> urgent_signals = 0;
std::atomic<int> resizes = 0;
void count_urgent(int /*signal*/) { ++urgent_signals; }
void count_resize(int /*signal*/) { ++resizes; }

TEST(Functions, AreSampledBesideARuntimeThatHandlesEverySignalAsGosDoes) {
  std::vector<char> memory(std::size_t{1} << 15);
  const stack_t own{memory.data(), 0, memory.size()};
  stack_t earlier{};
  ASSERT_EQ(sigaltstack(&own, &earlier), 0);
  std::signal(SIGURG, count_urgent);
  std::signal(SIGWINCH, count_resize);
  set_profiling({.functions = true});
  compute_until_sampled();
  EXPECT_EQ(urgent_signals + resizes, 0);
  raise(SIGURG);
  raise(SIGWINCH);
  EXPECT_TRUE(urgent_signals == 1 && resizes == 1);
  EXPECT_EQ(declined(), "");
  set_profiling({});
  EXPECT_TRUE(handler_of(SIGURG) == count_urgent && handler_of(SIGWINCH) == count_resize);
  sigaltstack(&earlier, nullptr);
}

TEST(Functions, MoveToTheOtherSignalIfTheHostTakesTheirsAndAreDeclinedIfItTakesBoth) {
  set_profiling({.functions = true});
  compute_until_sampled();
  std::signal(SIGURG, count_urgent);
  while (handler_of(SIGWINCH) == SIG_DFL) std::this_thread::yield();
  compute_until_sampled();
  EXPECT_EQ(declined(), "");

  std::signal(SIGWINCH, count_resize);
  while (declined().empty()) std::this_thread::yield();
  EXPECT_THAT(declined(), HasSubstr("has since taken SIGWINCH too"));
  EXPECT_EQ(timer_count(), 0);
  set_profiling({});
  EXPECT_TRUE(handler_of(SIGURG) == count_urgent && handler_of(SIGWINCH) == count_resize);
}

TEST(Functions, GoOnAfterTheHostHasCalledTheirHandlerAndPutItBackWithSignal) {
  set_profiling({.functions = true});
  const auto saved = std::signal(SIGURG, SIG_IGN);
  // A call with one argument leaves anything in the registers of the others.
  reinterpret_cast<void (*)(int, void*, void*)>(reinterpret_cast<void (*)()>(saved))(SIGURG, nullptr, nullptr);
  std::signal(SIGURG, saved);
  compute_until_sampled();
  EXPECT_EQ(declined(), "");
}

TEST(Functions, AreDeclinedOnAThreadThatBlocksTheSignalWhetherOrNotItRecords) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  set_profiling({.functions = true});
  while (declined().empty()) compute_for(20ms);
  EXPECT_THAT(declined(), HasSubstr("a thread that blocks SIGURG"));
  mix::run(10ms);
  sigpending(&signals);
  EXPECT_EQ(sigismember(&signals, SIGURG), 0);
}

TEST(Functions, StopOnAThreadThatBlocksTheSignalLaterUntilItUnblocksIt) {
  set_profiling({.functions = true});
  compute_until_sampled();
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (declined().empty()) compute_for(20ms);
  EXPECT_EQ(timer_count(), 0);
  pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  compute_until_sampled();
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
  EXPECT_LE(interruptions, 1);
  while (declined().empty()) std::this_thread::yield();
  EXPECT_THAT(declined(), HasSubstr("a thread that blocks SIGURG"));
}

TEST(Functions, TheRateCanBeSetAndAWrongOneIsAProblem) {
  forbid_perf_events();
  OBS_PHASE("open");
  const auto period_ns = [] {
    itimerspec times{};
    for (int timer = 0; timer < 1000 && syscall(SYS_timer_gettime, timer, &times) != 0;) ++timer;
    return times.it_interval.tv_nsec;
  };
  set_profiling({.functions = true});
  EXPECT_EQ(period_ns(), 10'000'000);
  set_profiling({.functions = true, .samples_per_second = 20});
  EXPECT_EQ(period_ns(), 50'000'000);
  obs_set_profile("all,hz=40");
  EXPECT_EQ(period_ns(), 25'000'000);
  EXPECT_TRUE(snapshot().problems.empty());
  for (const std::string word : {"hz=0", "hz=10001", "hz=", "hz=5x", "hz=-1"}) {
    obs_set_profile(word.c_str());
    EXPECT_THAT(tree_of(snapshot()), HasSubstr(word + " is not valid. Use "));
  }
}

TEST(Functions, WithPerfEventsGetTheirSharesOfALoopAtAFixedRateWithItsSystemCalls) {
  if (!perf_events_are_allowed()) GTEST_SKIP();
  set_profiling({.functions = true, .samples_per_second = 1000});
  while (!has_perf_event()) mix::run(5ms);
  const std::array<double, 3> true_ms = mix::run_frames(50, 6000ms, true);
  const Functions functions = phase_at({"frame"}).functions;
  const double all_ms = ms_in(functions, "");
  const double all_true_ms = true_ms[0] + true_ms[1] + true_ms[2];
  EXPECT_NEAR(all_ms, all_true_ms, all_true_ms / 10);
  EXPECT_NEAR(ms_in(functions, "step<0>") / all_ms, true_ms[0] / all_true_ms, 0.05);
  EXPECT_NEAR(ms_in(functions, "step<2>") / all_ms, true_ms[2] / all_true_ms, 0.05);
  EXPECT_NEAR((ms_in(functions, "call_system") + ms_in(functions, "(in the kernel)")) / all_ms,
              true_ms[1] / all_true_ms, 0.05);
}

TEST(Functions, WithoutPerfEventsAddUpToTheComputingAndAreWithheldForALoopInStep) {
  forbid_perf_events();
  set_profiling({.cpu = true, .functions = true, .samples_per_second = 1000});
  while (ms_in(phase_at({"frame"}).functions, "(withheld: in step") == 0) {
    for (int call = 0; call < 100; ++call) {
      OBS_PHASE("frame");
      for (const auto tick = read_clock(CLOCK_MONOTONIC_COARSE); read_clock(CLOCK_MONOTONIC_COARSE) == tick;) {
      }
    }
  }
  EXPECT_THAT(declined(),
              HasSubstr("of \"frame\" are withheld: its calls keep step with the kernel's tick. Allow perf"));
  const PhaseStats frame = phase_at({"frame"});
  EXPECT_NEAR(ms_in(frame.functions, ""), in_ms(frame.computing_ns), 1);
}

TEST(Functions, ANewHotOneIsNamedWhenTheTableIsFullAndNoSumFalls) {
  set_profiling({.functions = true, .samples_per_second = 1000});
  while (ms_in(phase_at({"evaluate"}).functions, "(overflow)") == 0) mix::run_random_stacks(200ms);
  const Snapshot full = snapshot();
  mix::run(100ms);
  mix::run_random_stacks(200ms);
  const Snapshot later = snapshot();
  EXPECT_GT(ms_in(phase_at({"mix"}, later).functions, "mix::heavy("), 300 - tolerance_ms);
  EXPECT_LT(entries_in(phase_at({"evaluate"}, later).functions), 11'000U);
  EXPECT_EQ(entries_in(phase_at({"evaluate"}, merge({full, later})).functions),
            entries_in(phase_at({"evaluate"}, later).functions));
  EXPECT_NEAR(ms_in(phase_at({"evaluate"}, later - full).functions, ""), 200, tolerance_ms);
}

TEST(Functions, AreSampledOnAThreadThatMarksNoPhaseUnderItsName) {
  set_profiling({.functions = true});
  std::atomic<bool> done = false;
  std::thread pool([&] {
    pthread_setname_np(pthread_self(), "pool");
    while (!done) mix::descend(0, 20ms);
  });
  const auto in_pool = [] {
    const Functions rows = snapshot().outside_functions;
    const auto row = std::ranges::find(rows, "(thread pool)", &FunctionStats::name);
    return row == rows.end() ? 0 : ms_in(row->children, "mix::heavy(");
  };
  while (in_pool() < 100) std::this_thread::sleep_for(20ms);
  done = true;
  pool.join();
  EXPECT_GE(in_ms(snapshot().unmarked_cpu_ns), 90);
}

TEST(Functions, TheTimeOfThreadsTooBriefToBeFoundIsShownAsNotSampled) {
  OBS_PHASE("open");
  std::thread([] { compute_for(300ms); }).join();
  set_profiling({.functions = true});
  const double before_ms = in_ms(snapshot().unmarked_cpu_ns);
  for (int i = 0; i < 300; ++i) std::thread([] { compute_for(1ms); }).join();
  const Snapshot now = snapshot();
  EXPECT_GE(ms_in(now.outside_functions, "(not sampled)"), 250);
  EXPECT_NEAR(ms_in(now.outside_functions, ""), in_ms(now.unmarked_cpu_ns) - before_ms, 30);
}

TEST(Functions, WhileOffTheReportSaysHowMuchThreadsThatMarkNoPhaseComputed) {
  mix::run(25ms);
  std::thread([] { mix::run(25ms); }).join();
  const Snapshot before = snapshot();
  EXPECT_LT(in_ms(before.unmarked_cpu_ns), 50);
  std::chrono::nanoseconds computed{};
  std::thread([&] {
    compute_for(200ms);
    computed = thread_cpu_time();
  }).join();
  const Snapshot now = snapshot();
  EXPECT_NEAR(in_ms((now - before).unmarked_cpu_ns), in_ms(computed.count()), 30);
  EXPECT_THAT(tree_of(now),
              ::testing::ContainsRegex("Threads that mark no phase: [0-9.]+ ms, [0-9.]+% of the process's "
                                       "CPU time. OBSERVATORY_PROFILE=functions samples them"));
}

TEST(Functions, ASlowRunAndAnIncidentHaveTheirOwnWithTheirSplit) {
  set_profiling({.cpu = true, .functions = true});
  mix::run_long_name(100ms);
  set_budget("frame", 1ms);
  {
    const Capture frame("frame", "bad");
    mix::run_inlined_opener(300ms);
    std::this_thread::sleep_for(100ms);
  }
  set_budget("frame", 1h);
  {
    const Capture frame("frame", "usual");
    mix::run_long_name(100ms);
  }
  Zone zone;
  const Snapshot now = read_dump(report(snapshot({.trace = true}), zone, Format::json)).snapshot;
  const std::vector<SlowRun>& runs = now.slowest.at(0).runs;
  const PhaseStats& bad = std::ranges::find(runs, "bad", &SlowRun::detail)->phases.at(0);
  EXPECT_NEAR(in_ms(bad.children.at(0).computing_ns), 300, 50);
  EXPECT_GT(in_ms(bad.blocked_ns), 80);
  EXPECT_NEAR(ms_in(bad.children.at(0).functions, "mix::heavy("), 300, tolerance_ms);
  EXPECT_EQ(bad.children.size(), 1U);

  const Incident& incident = now.trace.value().incidents.at(0);
  EXPECT_NEAR(in_ms(incident.computing_ns), 300, 50);
  EXPECT_GT(in_ms(incident.blocked_ns), 80);
  EXPECT_NEAR(ms_in(incident.functions, "mix::heavy("), 300, tolerance_ms);
  EXPECT_EQ(ms_in(incident.functions, "::store("), 0);
  EXPECT_EQ(incident.detail, "bad");
}

}  // namespace
}  // namespace observatory
