#include "diff/trials.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <random>

#include "input/dump_file.h"
#include "input/ending.h"
#include "input/reader.h"
#include "output/report_writer.h"
#include "run/child.h"
#include "run/dump_folder.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

using TrialClock = std::chrono::steady_clock;

constexpr std::chrono::minutes default_max_time{5};
constexpr std::size_t pilot_runs = 5;
constexpr std::size_t least_chosen_runs = 10;
/// A path with this share of the whole has a say in the number of runs.
constexpr double large_share = 0.1;
constexpr std::streamoff output_bytes_shown = 8000;

const char* name_of(Side side) noexcept { return side == Side::before ? "before" : "after"; }

/// Ends by a signal once the stack has been unwound.
struct Interruption {
  int signal;
};

void show_output(const std::string& path) {
  std::ifstream file(path, std::ios::ate);
  const bool is_cut = file.tellg() > output_bytes_shown;
  file.seekg(is_cut ? -output_bytes_shown : 0, is_cut ? std::ios::end : std::ios::beg);
  if (is_cut) say("the end of its output:");
  for (std::string line; std::getline(file, line);) quote(line);
}

/// Threads: the process's only one.
class Trials {
 public:
  Trials(const TrialOptions& options, Quantity quantity)
      : options_(options),
        limit_(options.runs == 0 ? options.max_time.value_or(default_max_time) : options.max_time),
        checker_({.needs_split = quantity == Quantity::computing, .mixed_clocks = options.mixed_clocks}) {
    if (quantity == Quantity::computing) recording_.profile = "cpu";
    if (options.profile) recording_.profile = "cpu,functions";
    if (quantity == Quantity::bytes) recording_.profile = "heap";
  }

  /// How many more pairs fit in the time left, if they take as long as the last.
  [[nodiscard]] std::size_t affordable() const noexcept {
    if (!limit_) return SIZE_MAX;
    return static_cast<std::size_t>(std::max<std::int64_t>((start_ + *limit_ - TrialClock::now()) / last_pair_, 0));
  }

  /// Stops early when the time is up, but not before the first pair.
  void run_pairs(const std::string& stage, std::size_t pairs, Runs& runs, const std::string& keep = "") {
    for (std::size_t pair = 0; pair < pairs && (pair == 0 || affordable() != 0); ++pair) {
      progress_.show(stage, pair, pair == 0 ? pairs : pair + std::min(pairs - pair, affordable()));
      const auto started = TrialClock::now();
      std::array sides{Side::before, Side::after};
      std::ranges::shuffle(sides, random_);
      for (const Side side : sides) {
        const Snapshot run = run_once(side);
        runs.add(side, run);
        const std::string file = keep + '/' + name_of(side) + '/' + std::to_string(pair + 1) + ".json";
        if (!keep.empty()) ReportWriter({.path = file}, -1).write(run, {});
      }
      last_pair_ = TrialClock::now() - started;
    }
  }

 private:
  Snapshot run_once(Side side) {
    const std::string option = std::string("--") + name_of(side) + "-command";
    const DumpFolder folder(recording_);
    const std::string output = folder.path() + "/output";
    const ChildOutcome outcome = runner_.run_apart({"/bin/sh", "-c", options_.commands[side]}, output, limit_);
    if (outcome.interruption != 0) throw Interruption{outcome.interruption};
    Snapshot run = folder.gather(outcome, {.mixed_clocks = options_.mixed_clocks, .quiet = true}).total;
    const std::string failure = failure_of(run.process);
    std::string fault;
    if (outcome.timed_out) {
      fault = "One run took longer than --max-time, and was killed.";
    } else if (!failure.empty() && !options_.allow_failed) {
      fault = "It " + failure + ". Fix it, or pass --allow-failed.";
    } else if (failure.empty() && run.phases.empty()) {
      fault = "It recorded no phase. It must link Observatory, and mark one.";
    }
    if (!fault.empty()) {
      show_output(output);
      throw Failure(option, fault);
    }
    checker_.check(option, run);
    return run;
  }

  const TrialOptions& options_;
  std::optional<std::chrono::milliseconds> limit_;
  SourceReader checker_;
  Recording recording_;
  ChildRunner runner_;
  ProgressLine progress_;
  std::mt19937 random_{std::random_device()()};
  TrialClock::time_point start_ = TrialClock::now();
  TrialClock::duration last_pair_{1};
};

void prepare_to_keep(const std::string& keep) {
  for (const Side side : {Side::before, Side::after}) {
    const std::string folder = keep + '/' + name_of(side);
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw Failure("cannot make " + folder, error_text(error.value()));
    if (!list_dumps(folder).empty()) {
      throw Failure(folder, "It has dumps already, which would mix with these. Remove them, or --keep another folder.");
    }
  }
}

/// Enough to be likely to settle the whole and its large paths.
std::size_t runs_for_noise(const Comparison& pilot) {
  // A plain slowdown needs only to be confirmed.
  if (pilot.fails()) return 2 * least_chosen_runs;
  std::size_t runs = pilot.total.runs_needed;
  for (const PathChange& row : pilot.paths) {
    if (row.amount.before >= large_share * pilot.total.amount.before) runs = std::max(runs, row.runs_needed);
  }
  return std::clamp(runs, least_chosen_runs, Runs::most_per_side);
}

}  // namespace

Runs run_trials(const TrialOptions& options, const RunSelection& selection, const CompareOptions& compare_options) try {
  if (!options.keep.empty()) prepare_to_keep(options.keep);
  Trials trials(options, selection.quantity);
  Runs warm_up(selection);
  trials.run_pairs("Warming up: run", 1, warm_up);
  std::size_t pairs = options.runs != 0 ? options.runs : 2 * least_chosen_runs;
  // Runs that chose their own number would make the test find changes that are not there, so the pilot is not tested.
  // Where time is short, it is better spent on runs that are.
  if (options.runs == 0 && trials.affordable() > pilot_runs + pairs) {
    Runs pilot(selection);
    trials.run_pairs("Measuring the noise: run", pilot_runs, pilot);
    if (!pilot.has_phases(Side::before) || !pilot.has_phases(Side::after)) return pilot;
    pairs = runs_for_noise(compare(pilot, compare_options));
  }
  Runs runs(selection);
  trials.run_pairs("Comparing: run", pairs, runs, options.keep);
  if (const std::size_t done = runs.count(Side::before); done < pairs && runs.failed() == 0) {
    say("--max-time allowed " + std::to_string(done) + " of " + counted(pairs, "run") + " a side.");
  }
  return runs;
} catch (const Interruption& interruption) {
  die_by(interruption.signal);
  throw Failure("Interrupted.");
}

}  // namespace observatory::cli
