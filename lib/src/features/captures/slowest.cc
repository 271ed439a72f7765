#include "features/captures/slowest.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "base/locks.h"
#include "recorder/process_state.h"
#include "recorder/signal_handlers.h"
#include "recorder/stacks/span_samples.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

constexpr std::size_t runs_per_ranking = 10;
constexpr std::size_t recent_minutes = 5;
constexpr std::uint64_t minute_ns = 60'000'000'000;
constexpr std::size_t max_ranked_names = 300;
constexpr std::size_t max_rows_per_run = 128;
// Past this many rows in all, further runs keep only their largest few.
constexpr std::size_t row_budget = 20'000;
constexpr std::size_t rows_per_run_past_budget = 4;

// A run takes at most this part of what the others have left of the trace's memory, so there is always some.
constexpr std::size_t share_of_free_call_bytes = 16;

constinit std::atomic<std::size_t> kept_rows{0};
constinit std::atomic<std::size_t> kept_call_bytes{0};

}  // namespace

struct KeptRun {
  KeptRun() = default;
  KeptRun(const KeptRun&) = delete;
  KeptRun& operator=(const KeptRun&) = delete;
  ~KeptRun() {
    kept_rows -= tree.rows.size();
    kept_call_bytes -= calls.bytes();
  }

  /// Leaves it a copy, which has no spare room.
  void set_calls(const CallList& fresh) {
    CallList copy = fresh;
    kept_call_bytes += copy.bytes() - calls.bytes();
    calls = std::move(copy);
  }

  SlowRun run;  // Without its phases.
  std::uint32_t path = 0;
  FlatTree tree;
  CallList calls;
  std::shared_ptr<SpanSamples> samples;
};

using SharedRun = std::shared_ptr<const KeptRun>;

/// Slowest first, then nulls. Of equal runs the earlier stays ahead.
using Ranking = std::array<SharedRun, runs_per_ranking>;

struct Minute {
  std::uint64_t number = 0;
  Ranking ranking{};
};

struct Rankings {
  Ranking ever{};
  std::array<Minute, recent_minutes> minutes{};
  /// A name that took another's place may have lost runs shorter than this. Until `admitted_minute` has passed out of
  /// a ranking, the place of any such run in it is unknown.
  std::uint64_t least_known_ns = 0;
  std::uint64_t admitted_minute = 0;
};

/// A run that its threshold rejects would not rank in its minute, let alone overall.
/// Threads: the threshold from anywhere, the rest under the features' lock.
struct SlowList : RunThreshold {
  Name* name = nullptr;
  Rankings rankings{};
};

namespace {

constinit std::array<SlowList*, max_ranked_names> slow_lists{};
constinit std::atomic<std::size_t> slow_list_count{0};
constinit std::uint64_t slow_list_forks = 0;

void rank_run(Ranking& ranking, const SharedRun& fresh) noexcept {
  auto* place = std::ranges::find_if(
      ranking, [&](const SharedRun& kept) { return !kept || kept->run.duration_ns < fresh->run.duration_ns; });
  if (place == ranking.end()) return;
  std::move_backward(place, ranking.end() - 1, ranking.end());
  *place = fresh;
}

std::span<SlowList* const> used_slow_lists() noexcept { return {slow_lists.data(), slow_list_count}; }

void clear_slow_lists() noexcept {
  for (SlowList* list : used_slow_lists()) list->rankings = {};
  clear_slowest_thresholds();
}

/// Takes the lock, and drops the runs of a parent process.
std::unique_lock<std::mutex> lock_slow_lists() noexcept {
  std::unique_lock lock(locks->features);
  if (std::exchange(slow_list_forks, process_state.forks) != process_state.forks) clear_slow_lists();
  return lock;
}

std::uint64_t slowest_ns_of(const SlowList* list) noexcept {
  return list->rankings.ever.front() ? list->rankings.ever.front()->run.duration_ns : 0;
}

/// Past the limit, the name whose slowest run is the fastest gives way to one with a slower run. Under the lock.
SlowList* slow_list_of(Name& name, const SlowRun& run) {
  if (name.threshold != &admission_threshold) return static_cast<SlowList*>(name.threshold.load());
  if (slow_list_count < max_ranked_names) {
    name.threshold = slow_lists[slow_list_count] = new SlowList{{}, &name};
    return slow_lists[slow_list_count++];
  }
  SlowList* fastest = std::ranges::min(slow_lists, {}, slowest_ns_of);
  // A reset() leaves the lists empty, and then none has anything to lose.
  if (fastest->rankings.ever.front()) {
    const std::uint64_t fastest_ns = slowest_ns_of(fastest);
    admission_threshold.ns = fastest_ns;
    admission_threshold.until_wall_ns = INT64_MAX;
    const bool is_slower = run.duration_ns > fastest_ns;
    record_problem(ProblemKind::slowest_limit, is_slower ? fastest->name->text : name.text);
    if (!is_slower) return nullptr;
    fastest->rankings = {.least_known_ns = fastest_ns, .admitted_minute = run.ended_ns / minute_ns};
  }
  std::exchange(fastest->name, &name)->threshold = &admission_threshold;
  fastest->until_wall_ns = RunThreshold::expired;
  name.threshold = fastest;
  return fastest;
}

void keep_calls(const ThreadState& thread, const RunRecorder& recorder, KeptRun& kept) {
  const std::size_t most_bytes = limits.trace_bytes / 8;
  if (most_bytes == 0) return;
  const std::size_t free_bytes = most_bytes - std::min(most_bytes, kept_call_bytes.load());
  CallList calls = recorder.calls();
  calls.keep_longest(max_calls_per_run, free_bytes / share_of_free_call_bytes);
  kept.run.start_ns = since_process_start(thread.top.get()->wall_start_ns(thread.clock.get().offset_ns()));
  kept.run.omitted_calls = recorder.calls_seen() - calls.items().size();
  if (calls.items().empty()) return;
  calls.add(TracedCall::name_of_thread(static_cast<std::uint32_t>(thread.id)), own_thread_name(thread).view());
  kept.set_calls(calls);
}

/// With their name. Only pointers are copied under the lock.
std::pair<const Name*, Rankings> rankings_of(const SlowList& list) noexcept {
  const auto lock = lock_slow_lists();
  return {list.name, list.rankings};
}

/// The row of `path` in the tree of a run, or the nearest one above that it has kept.
PhaseStats& row_in_run(PhaseStats& top, std::uint32_t top_path, const Path& path) {
  if (path.id <= top_path) return top;
  PhaseStats& parent = row_in_run(top, top_path, *path.parent);
  auto row = std::ranges::find(parent.children, path.name->text, &PhaseStats::name);
  if (row == parent.children.end()) row = std::ranges::find_if(parent.children, &PhaseStats::overflow);
  return row == parent.children.end() ? parent : *row;
}

void attach_samples(const KeptRun& kept, PhaseStats& top) {
  for (const auto& [path, samples] : kept.samples->list()) {
    PhaseStats& row = row_in_run(top, kept.path, path_by_id(path));
    add_functions(row.functions, samples.functions);
    add_waits(row.waits, samples.waits);
  }
}

std::vector<SlowRun> runs_in(const Ranking& ranking, bool with_functions) {
  std::vector<SlowRun> runs;
  for (const SharedRun& kept : ranking) {
    if (!kept) continue;
    runs.emplace_back(kept->run).phases = kept->tree.to_phases();
    if (with_functions && kept->samples) attach_samples(*kept, runs.back().phases.front());
  }
  return runs;
}

Ranking recent_ranking(const Rankings& rankings, std::uint64_t this_minute) noexcept {
  Ranking recent;
  const std::uint64_t least_ns = this_minute < rankings.admitted_minute + recent_minutes ? rankings.least_known_ns : 0;
  for (std::uint64_t back = std::min<std::uint64_t>(recent_minutes, this_minute + 1); back-- > 0;) {
    const Minute& minute = rankings.minutes[(this_minute - back) % recent_minutes];
    for (const SharedRun& kept : minute.ranking) {
      if (kept && minute.number == this_minute - back && kept->run.duration_ns >= least_ns) rank_run(recent, kept);
    }
  }
  return recent;
}

void rank_in(Name& name, const SharedRun& kept) {
  const auto lock = lock_slow_lists();
  SlowList* own = slow_list_of(name, kept->run);
  if (own == nullptr) return;
  SlowList& list = *own;
  const std::uint64_t number = kept->run.ended_ns / minute_ns;
  Minute& minute = list.rankings.minutes[number % recent_minutes];
  if (minute.number != number) minute = {number};
  if (kept->run.duration_ns >= list.rankings.least_known_ns) rank_run(list.rankings.ever, kept);
  rank_run(minute.ranking, kept);
  if (!minute.ranking.back()) return;
  list.ns = minute.ranking.back()->run.duration_ns;
  list.until_wall_ns = process_state.started_ns + static_cast<std::int64_t>((number + 1) * minute_ns);
}

}  // namespace

bool is_below_slowest(const ThreadState& thread, Stamp now, std::uint64_t duration_ns) noexcept {
  return thread.top.get()->name().threshold.load()->rejects(duration_ns, wall_ns_of(thread, now));
}

void keep_run(const ThreadState& thread, const RunRecorder& recorder, Stamp now, std::uint64_t duration_ns,
              HeldRun* holder) {
  const Frame& frame = *thread.top.get();
  auto kept = std::make_shared<KeptRun>();
  SlowRun& run = kept->run;
  run.detail = text_of(frame.own_detail());
  run.duration_ns = duration_ns;
  run.ended_unix_ms = unix_ms();
  run.ended_ns = since_process_start(wall_ns_of(thread, now));
  run.thread = thread.id;
  kept->path = frame.node.get()->path->id;
  for (const Path* path = frame.node.get()->path; path != &root_path; path = path->parent) {
    run.path.emplace(run.path.begin(), path->name->text);
  }
  kept->tree = recorder.tree().pruned(kept_rows < row_budget ? max_rows_per_run : rows_per_run_past_budget);
  kept_rows += kept->tree.rows.size();
  keep_calls(thread, recorder, *kept);
  // While it was away, its thread ran other things.
  if (!frame.has(was_suspended)) {
    kept->samples = SpanSamples::claim({static_cast<std::uint32_t>(thread.id),
                                        frame.wall_start_ns(thread.clock.get().offset_ns()), wall_ns_of(thread, now)});
  }

  if (holder == nullptr) return rank_in(frame.name(), kept);
  *holder = {&frame.name(), kept};
}

void keep_held_run(HeldRun held, std::optional<std::string_view> detail) {
  const auto run = std::move(held.run);
  KeptRun& kept = *run;
  if (detail) {
    try_allocating([&] {
      kept.run.detail = CleanText(*detail).view();
      CallList described;
      for (const CallList::Item& call : kept.calls.items()) {
        described.add(call, call.path == kept.path ? kept.run.detail : kept.calls.text_of(call));
      }
      kept.set_calls(described);
    });
  }
  try_allocating([&] { rank_in(*held.name, run); });
}

std::vector<SlowestRuns> list_slowest(bool with_functions) {
  const std::uint64_t this_minute = process_age_ns() / minute_ns;
  std::vector<SlowestRuns> slowest;
  for (const SlowList* list : used_slow_lists()) {
    const auto [name, rankings] = rankings_of(*list);
    if (!rankings.ever.front()) continue;
    slowest.push_back({std::string(name->text), runs_in(rankings.ever, with_functions),
                       runs_in(recent_ranking(rankings, this_minute), with_functions)});
  }
  return slowest;
}

std::vector<std::shared_ptr<const CallList>> calls_of_kept_runs() {
  const std::uint64_t this_minute = process_age_ns() / minute_ns;
  std::vector<std::shared_ptr<const CallList>> lists;
  for (const SlowList* list : used_slow_lists()) {
    const auto [name, rankings] = rankings_of(*list);
    for (const Ranking& ranking : {rankings.ever, recent_ranking(rankings, this_minute)}) {
      for (const SharedRun& kept : ranking) {
        if (kept) lists.emplace_back(kept, &kept->calls);
      }
    }
  }
  return lists;
}

void forget_slowest() noexcept {
  const auto lock = lock_slow_lists();
  clear_slow_lists();
}

void clear_slowest_thresholds() noexcept {
  admission_threshold.until_wall_ns = RunThreshold::expired;
  for (SlowList* list : used_slow_lists()) list->until_wall_ns = RunThreshold::expired;
}

}  // namespace observatory::detail
