// Seeded random programs, run on the library and on the model side by side.
#include <array>
#include <memory>
#include <numeric>
#include <random>
#include <span>

#include "model.h"
#include "trace_readings.h"
#include "worker.h"

namespace observatory {
namespace {

/// The figures of each path that has any, by "path figure".
using Figures = std::map<std::string, std::uint64_t>;

void put(Figures& figures, const std::string& key, std::uint64_t value) {
  if (value != 0) figures[key] += value;
}

std::string joined(const model::Path& path) {
  std::string text;
  for (const std::string& name : path) text += (text.empty() ? "" : "/") + name;
  return text;
}

Figures figures_of(const model::Ledger& ledger) {
  Figures figures;
  for (const auto& [path, row] : ledger) {
    const std::string key = joined(path);
    put(figures, key + " calls", row.calls);
    put(figures, key + " self", row.self_ns);
    put(figures, key + " wait", row.wait_ns);
    put(figures, key + " tokens", row.tokens);
    put(figures, key + " timed", row.durations.size());
    put(figures, key + " sum", std::accumulate(row.durations.begin(), row.durations.end(), std::uint64_t{0}));
    if (!row.durations.empty()) put(figures, key + " max", *std::ranges::max_element(row.durations));
    for (model::Path above = path; !above.empty(); above.pop_back()) {
      put(figures, joined(above) + " total", row.self_ns);
      put(figures, joined(above) + " bytes", row.own_bytes);
    }
  }
  return figures;
}

Figures figures_of(const Snapshot& from) {
  Figures figures;
  for_each_row(from.phases, [&](const std::string& key, const PhaseStats& phase) {
    const DurationStats duration = phase.duration.value_or(DurationStats{});
    const MemoryStats bytes = phase.memory.value_or(MemoryStats{});
    put(figures, key + " calls", phase.calls);
    put(figures, key + " open", phase.open);
    put(figures, key + " self", phase.self_ns);
    put(figures, key + " total", phase.total_ns);
    put(figures, key + " wait", phase.wait_ns);
    put(figures, key + " tokens", phase.counters.empty() ? 0 : phase.counters[0].value);
    put(figures, key + " timed", duration.count);
    put(figures, key + " sum", duration.sum_ns);
    put(figures, key + " max", duration.max_ns.value_or(0));
    put(figures, key + " bytes", bytes.allocated_bytes);
    put(figures, key + " peak", bytes.peak_bytes.value_or(0));
    put(figures, key + " absolute", bytes.absolute_peak_bytes.value_or(0));
  });
  return figures;
}

/// Compares all figures but the kinds in `unmodelled`, and names the first that differs.
void expect_same(const char* view, Figures actual, Figures expected, std::initializer_list<const char*> unmodelled) {
  for (const char* kind : unmodelled) {
    for (Figures* side : {&actual, &expected})
      std::erase_if(*side, [&](auto& one) { return one.first.ends_with(kind); });
  }
  for (const Figures& side : {actual, expected}) {
    for (const auto& figure : side) ASSERT_EQ(actual[figure.first], expected[figure.first]) << view << figure.first;
  }
}

/// One open call in the library. It is exactly one of these.
struct Opened {
  std::unique_ptr<Phase> phase{};
  std::unique_ptr<Task> task{};
  std::unique_ptr<Capture> capture{};
  bool recorded = true;  ///< The model knows only of calls that began while recording was on.
};

std::size_t count_recorded(std::span<const Opened> calls) {
  return static_cast<std::size_t>(std::ranges::count(calls, true, &Opened::recorded));
}

class RandomProgram : public Timed, public ::testing::WithParamInterface<std::tuple<int, Clock>> {
 protected:
  static constexpr std::size_t thread_count = 3;

  RandomProgram() {
    set_clock(std::get<Clock>(GetParam()));
    set_limits(limits_);
    model_.threads.resize(thread_count);
  }

  std::uint64_t below(std::size_t limit) { return random_() % limit; }

  void step(std::size_t thread) {
    model::Strand& strand = model_.threads[thread];
    strand.thread = this_thread_id();
    if (below(700) == 0) fill_the_log(thread);
    const std::uint64_t amount = 1 + below(std::size_t{1} << below(20));
    const std::uint64_t choice = below(100);
    if (below(enabled_ ? 150 : 15) == 0) set_enabled(enabled_ = !enabled_);
    if (choice < 48) return below(10) >= stacks_[thread].size() ? enter(thread) : leave(thread);
    if (choice < 56) return suspend(thread);
    if (choice < 59) return resume(thread);
    if (choice < 62) {
      contexts_.emplace_back(current_context(), strand.path());
    } else if (choice < 76) {
      advance(has_even_calls_ && below(50) != 0 ? 1 : amount);
    } else if (choice < 84) {
      OBS_PHASE_COUNT("tokens", amount);
      if (enabled_) model_.count(strand, amount);
    } else if (choice < 92) {
      record_allocation(amount);
      if (enabled_) model_.allocate(strand, amount);
    } else {
      const std::uint64_t freed = frees_too_much_ ? amount : std::min(amount, strand.live_bytes);
      record_free(freed);
      if (freed != 0) model::Process::free(strand, freed);
    }
  }

  void advance(std::uint64_t ns) {
    pass(std::chrono::nanoseconds(ns));
    model_.advance(ns);
  }

  /// More than a thread logs before its captures must read it.
  void fill_the_log(std::size_t thread) {
    for (int i = 0; i < 700 && enabled_; ++i) {
      { OBS_PHASE("a"); }
      model_.enter(model_.threads[thread], model_.threads[thread].path(), "a", false);
      model_.leave(model_.threads[thread]);
    }
  }

  void enter(std::size_t thread) {
    model::Strand& strand = model_.threads[thread];
    const std::string name(1, static_cast<char>('a' + below(3)));
    const bool elsewhere = below(8) == 0;
    const auto [context, parent] =
        elsewhere ? contexts_[below(contexts_.size())] : std::pair(current_context(), strand.path());
    const std::uint64_t kind = below(6);
    Opened& opened = stacks_[thread].emplace_back();
    if (kind == 0) {
      opened.task = elsewhere ? std::make_unique<Task>(context, name) : std::make_unique<Task>(name);
    } else if (kind == 1) {
      opened.capture = elsewhere ? std::make_unique<Capture>(context, name) : std::make_unique<Capture>(name);
    } else {
      opened.phase = elsewhere ? std::make_unique<Phase>(context, name) : std::make_unique<Phase>(name);
    }
    opened.recorded = enabled_;
    if (enabled_) model_.enter(strand, parent, name, kind == 1);
    if (has_even_calls_) advance(1 + below(3));
  }

  void leave(std::size_t thread) {
    const auto run = stacks_[thread].back().recorded ? model_.leave(model_.threads[thread]) : std::nullopt;
    // A run that nobody asks for leaves its log to the runs around it.
    if (run && below(has_even_calls_ ? 2 : 3) != 0) {
      expect_same("capture: ", figures_of(stacks_[thread].back().capture->finish()), figures_of(*run),
                  {"wait", "timed", "sum", "max", "peak", "absolute"});
    }
    stacks_[thread].pop_back();
  }

  void suspend(std::size_t thread) {
    std::vector<Opened>& stack = stacks_[thread];
    const std::size_t depth = below(stack.size() + 1);
    if (depth == stack.size() || !stack[depth].task) return;
    stack[depth].task->suspend();
    const std::size_t recorded_below = count_recorded(std::span(stack).first(depth));
    if (recorded_below != count_recorded(stack)) model_.suspend(model_.threads[thread], recorded_below);
    suspended_.emplace_back(std::make_move_iterator(stack.begin() + static_cast<std::ptrdiff_t>(depth)),
                            std::make_move_iterator(stack.end()));
    stack.resize(depth);
  }

  void resume(std::size_t thread) {
    if (suspended_.empty() || below(3) != 0) return;
    resume_oldest(thread);
  }

  void resume_oldest(std::size_t thread) {
    suspended_.front()[0].task->resume();
    if (count_recorded(suspended_.front()) != 0) model_.resume(model_.threads[thread]);
    std::ranges::move(suspended_.front(), std::back_inserter(stacks_[thread]));
    suspended_.pop_front();
  }

  void check_trace() const {
    const Trace trace = take_trace();
    expect_nested(trace);
    model::Turns expected = model_.turns();
    for (const TraceLane& lane : trace.lanes) {
      for (const TraceCall& call : lane.calls) {
        model::Turn turn{lane.thread, {}, call.start_ns - origin_ns_, call.duration_ns};
        for (std::optional step = call.path; step; step = trace.paths[*step].parent) {
          turn.path.insert(turn.path.begin(), trace.paths[*step].name);
        }
        ASSERT_EQ(expected.all.erase(turn), 1U) << "made up or repeated: " << joined(turn.path) << " " << turn.start_ns;
        expected.traced.erase(turn);
      }
    }
    for (const model::Turn& turn : expected.traced) FAIL() << "missing: " << joined(turn.path) << " " << turn.start_ns;
  }

  void check() {
    check_trace();
    const auto expected = [&](const model::Ledger& ledger) {
      Figures figures = figures_of(ledger);
      for (const auto& [path, open] : model_.open_calls()) put(figures, joined(path) + " open", open);
      for (const auto& [path, peaks] : model_.peaks()) {
        put(figures, joined(path) + " peak", peaks.above_start);
        put(figures, joined(path) + " absolute", peaks.absolute);
      }
      return figures;
    };
    const Snapshot now = snapshot({.slowest = false});
    const Snapshot& since_start = now.since_start ? *now.since_start : now;
    Figures all = expected(model_.since_start);
    for_each_row(since_start.phases, [&](const std::string& key, const PhaseStats& phase) {
      if (!phase.memory || !phase.memory->freed_elsewhere) return;
      EXPECT_TRUE(frees_too_much_) << key;
      if (!phase.memory->peak_bytes) all.erase(key + " peak");
      if (!phase.memory->absolute_peak_bytes) all.erase(key + " absolute");
    });
    expect_same("since start: ", figures_of(since_start), all, {});
    expect_same("since reset: ", figures_of(now), expected(model_.since_reset), {"peak", "absolute"});
    expect_same("window: ", figures_of(now - mark_), expected(model_.since_mark), {"max", "peak", "absolute"});
    if (below(3) == 0) {
      mark_ = now;
      model_.since_mark.clear();
    }
    if (below(4) == 0) {
      reset();
      model_.since_reset.clear();
    }
  }

  void finish(std::size_t thread) {
    while (!suspended_.empty()) resume_oldest(thread);
    while (!stacks_[thread].empty()) leave(thread);
  }

  void replace(std::size_t thread) {
    workers_[thread]->run([&] { finish(thread); });
    workers_[thread].emplace();
    model_.threads[thread] = {};
  }

  std::array<std::optional<Worker>, thread_count> workers_;

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(std::get<int>(GetParam()))};
  const Limits limits_{.depth = 2 + below(6), .repeats = 1 + below(3), .paths = std::size_t{8} << below(6)};
  const bool frees_too_much_ = std::get<int>(GetParam()) % 3 == 0;
  // Only a call that is about as long as earlier ones ends by a fast path.
  const bool has_even_calls_ = std::get<int>(GetParam()) > 4;
  bool enabled_ = true;
  model::Process model_{limits_};
  std::array<std::vector<Opened>, thread_count> stacks_;
  std::list<std::vector<Opened>> suspended_;
  std::vector<std::pair<Context, model::Path>> contexts_{1};
  Snapshot mark_;
  std::uint64_t origin_ns_ = snapshot().elapsed_ns;
};

TEST_P(RandomProgram, AgreesWithTheModel) {
  for (std::optional<Worker>& worker : workers_) worker.emplace();
  for (int round = 0; round < 250 && !HasFailure(); ++round) {
    const std::size_t thread = below(thread_count);
    workers_[thread]->run([&] {
      for (int steps = 0; steps < 12; ++steps) step(thread);
    });
    if (below(8) == 0) check();
    if (below(40) == 0) replace(thread);
  }
  for (std::size_t thread = 0; thread < thread_count; ++thread) replace(thread);
  check();
  for (const Problem& problem : snapshot({.since_start = true}).problems) {
    EXPECT_THAT(problem.kind, ::testing::AnyOf("depth_limit", "repeat_limit", "path_limit", "overflow_limit"));
  }
}

// The manual clock stands in for the chosen one, so `tsc` runs the fast path and `steady` the general one.
INSTANTIATE_TEST_SUITE_P(Seed, RandomProgram,
                         ::testing::Combine(::testing::Range(1, 9), ::testing::Values(Clock::tsc, Clock::steady)),
                         [](const auto& test) {
                           const bool fast = std::get<Clock>(test.param) == Clock::tsc;
                           return std::to_string(std::get<int>(test.param)) + (fast ? "_fast" : "_general");
                         });

}  // namespace
}  // namespace observatory
