// The sampler stops looking at threads that stay in one path. Each sample charges every thread the same time, which
// makes these figures exact on a real clock.
#include <array>
#include <optional>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

class Parking : public ::testing::Test {
 public:
  // More than the sampler looks at unasked in a few samples.
  static constexpr std::size_t crowd = 32;

  Parking() {
    set_clock(Clock::sampled);
    main_phase_.emplace("main");
  }

  static std::uint64_t self_ns(std::string_view name, const Snapshot& from) { return row({name}, from).self_ns; }

  /// A snapshot after at least this many more samples.
  static Snapshot after_samples(int count) {
    Snapshot now = snapshot();
    for (; count > 0; --count) {
      for (const std::uint64_t last_ns = self_ns("main", now); self_ns("main", now) == last_ns; now = snapshot()) {
        sched_yield();
      }
    }
    return now;
  }

  static Snapshot once_parked() { return after_samples(25); }

 private:
  std::optional<Phase> main_phase_;
};

TEST_F(Parking, IdleThreadsAreChargedForEverySample) {
  std::array<Worker, crowd> workers;
  std::array<std::optional<Phase>, crowd> phases;
  for (std::size_t i = 0; i < crowd; ++i) workers[i].run([&] { phases[i].emplace("waiting"); });
  const Snapshot first = after_samples(1);
  const Snapshot window = once_parked() - first;
  EXPECT_EQ(self_ns("waiting", window), crowd * self_ns("main", window));
  const std::uint64_t id = first.threads.back().id;
  const std::uint64_t own_ns = self_ns("waiting", snapshot({.thread = id}));
  after_samples(1);
  EXPECT_GT(self_ns("waiting", snapshot({.thread = id})), own_ns);
  for (std::size_t i = 0; i < crowd; ++i) workers[i].run([&] { phases[i].reset(); });
}

TEST_F(Parking, TheFirstSampleAfterATransitionSeesIt) {
  std::array<Worker, crowd> workers;
  std::array<obs_detail_call, crowd> calls{};
  // What OBS_PHASE does inline, in two halves.
  static obs_detail_site site{"working", 0, 0, 0};
  const auto open = [&](std::size_t i) { workers[i].run([&] { calls[i] = obs_detail_open(&site, 1); }); };
  const auto close = [&](std::size_t i) { workers[i].run([&] { obs_detail_close(&calls[i]); }); };
  for (std::size_t i = 0; i < crowd; ++i) {
    open(i);
    close(i);
  }

  once_parked();
  for (std::size_t i = 0; i < crowd; ++i) open(i);
  const Snapshot opened = snapshot();
  const Snapshot inside = once_parked() - opened;
  EXPECT_EQ(self_ns("working", inside), crowd * self_ns("main", inside));
  EXPECT_EQ(inside.outside_ns, 0U);

  for (std::size_t i = 0; i < crowd; ++i) close(i);
  const Snapshot closed = snapshot();
  const Snapshot later = after_samples(2);
  EXPECT_EQ(self_ns("working", later), self_ns("working", closed));
  EXPECT_EQ(later.outside_ns - closed.outside_ns, crowd * (self_ns("main", later) - self_ns("main", closed)));
  EXPECT_EQ(row({"working"}, later).calls, 2 * crowd);
}

TEST_F(Parking, ATransitionThatMissedTheRequestIsStillFound) {
  Worker worker;
  std::optional<Phase> phase;
  worker.run([&] {
    phase.emplace("second");
    phase.emplace("first");
  });
  once_parked();
  worker.run([&] {
    // As if it had tested its flags just before the request came.
    OBS_DETAIL_SET(obs_detail_own_thread()->flags, obs_detail_sampled_clock);
    phase.emplace("second");
  });
  const Snapshot first = after_samples(3);
  const Snapshot window = after_samples(1) - first;
  EXPECT_EQ(self_ns("second", window), self_ns("main", window));
  worker.run([&] { phase.reset(); });
}

TEST_F(Parking, AThreadThatExitsKeepsItsTimeAndGainsNoMore) {
  std::uint64_t least_ns = 0;
  {
    Worker worker;
    worker.run([] { OBS_PHASE("brief"); });
    least_ns = once_parked().outside_ns;
  }
  const std::uint64_t outside_ns = snapshot().outside_ns;
  EXPECT_GE(outside_ns, least_ns);
  EXPECT_EQ(after_samples(2).outside_ns, outside_ns);
}

}  // namespace
}  // namespace observatory
