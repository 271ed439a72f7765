#include "features/captures/run_recorder.h"

#include <bit>
#include <span>
#include <string_view>

#include "features/captures/slowest.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/describe.h"
#include "recorder/registry/metric_table.h"
#include "recorder/signal_handlers.h"
#include "recorder/thread_state.h"

namespace observatory::detail {
namespace {

constexpr std::uint64_t list_no_call = UINT64_MAX;

const SharedText* logged_detail(CallLog::Word word) noexcept { return std::bit_cast<const SharedText*>(word); }

}  // namespace

bool RunRecorder::start_reading() {
  if (!tree_.begin(*path_, started_)) return false;
  forget_calls(limits.trace_bytes == 0 ? list_no_call : 0);
  calls_seen_ = 0;
  state = State::reading;
  return true;
}

void RunRecorder::forget_calls(std::uint64_t least_ns) noexcept {
  calls_.clear();
  least_listed_ns_ = least_ns;
}

void RunRecorder::list_call(const ThreadState& thread, const RunTree::OpenCall& call, Stamp now,
                            const SharedText* detail) {
  SharedText::Buffer buffer;
  const std::string_view text = detail == nullptr ? std::string_view() : detail->read(buffer);
  if (!calls_.has_room_for(text) && in_signal_handler()) return;
  calls_.add({.start_ns = thread.wall_ns_at(call.since),
              .duration_ns = ns_between(call.since, now),
              .path = call.path->id,
              .thread = static_cast<std::uint32_t>(thread.id)},
             text);
  if (calls_.items().size() < 2 * max_calls_per_run) return;
  // One less, since a call's parent comes later and may be just as long.
  least_listed_ns_ = calls_.keep_longest(max_calls_per_run, SIZE_MAX) - 1;
}

[[gnu::always_inline]] inline void RunRecorder::list_turn(const ThreadState& thread, const RunTree::OpenCall& call,
                                                          Stamp now, const SharedText* detail) {
  if (RunTree::recurses(call)) return;
  ++calls_seen_;
  if ((now - call.since).ns() >= least_listed_ns_) list_call(thread, call, now, detail);
}

const RunRecorder::Word* RunRecorder::read_other_event(const ThreadState& thread, const Word* event) {
  const auto kind = static_cast<LogEvent>(event[0]);
  switch (kind) {
    case LogEvent::leave:
    case LogEvent::leave_over_budget:
      if (!tree_.count_call(event[2], kind == LogEvent::leave_over_budget)) return nullptr;
      list_turn(thread, tree_.innermost(), {event[1]}, logged_detail(event[3]));
      tree_.pop({event[1]});
      return event + 4;
    case LogEvent::drop:
      list_turn(thread, tree_.innermost(), {event[1]}, logged_detail(event[2]));
      tree_.pop({event[1]});
      return event + 3;
    case LogEvent::wait:
      tree_.add_wait(event[1]);
      return event + 2;
    case LogEvent::off_cpu:
      tree_.add_off_cpu(event[1], event[2], event[3]);
      return event + 4;
    case LogEvent::count:
      return tree_.count(event[1], event[2]) ? event + 3 : nullptr;
    case LogEvent::allocate:
      tree_.allocate(event[1]);
      return event + 2;
    case LogEvent::peak:
      tree_.add_peak(std::bit_cast<Peak>(event[1]), std::bit_cast<Peak>(event[2]), logged_detail(event[3]));
      return event + 4;
    case LogEvent::restart:
      restart({event[1]});
      return event + 2;
    case LogEvent::change_clock:
      forget_calls(list_no_call);
      return event + 1;
  }
  __builtin_unreachable();
}

bool RunRecorder::read_log(ThreadState& thread) {
  tree_.start_batch();
  if (state == State::unread && !start_reading()) return false;
  // CPU time has no place on the trace's timeline.
  if (thread.clock.get().source() == ThreadSource::cpu) forget_calls(list_no_call);
  const Word* const end = thread.log.end();
  const Word* event = unread;
  while (event != end) {
    if (*event % sizeof(Word) == 0) {
      if (!tree_.enter(*std::bit_cast<const Node*>(*event)->path, {event[1]})) break;
      event += 2;
    } else if (*event % 2 == 1) {
      const Stamp now{*event};
      if (!tree_.count_call((now - tree_.innermost().since).ns(), false)) break;
      list_turn(thread, tree_.innermost(), now, nullptr);
      tree_.pop(now);
      ++event;
    } else if (const Word* next = read_other_event(thread, event)) {
      event = next;
    } else {
      break;
    }
  }
  unread = event;
  return event == end;
}

bool RunRecorder::catch_up(ThreadState& thread) noexcept {
  bool caught_up = true;
  if (state == State::failed || !try_allocating([&] { caught_up = read_log(thread); })) {
    give_up();
    unread = thread.log.end();
  }
  return caught_up;
}

void RunRecorder::suspend(ThreadState& thread, Stamp now) noexcept {
  if (!catch_up(thread) || state == State::failed) return give_up();
  tree_.suspend(now);
  const auto end_turns = [&] {
    // Placeholders are on the stack but not in the log, and a suspended Task takes every frame above this one.
    const Frame* frame = thread.top.get() + 1;
    const std::span<const RunTree::OpenCall> calls = tree_.open_calls();
    for (std::size_t call = calls.size(); call-- > 0;) {
      while ((--frame)->has(is_placeholder)) {
      }
      list_turn(thread, calls[call], now, frame->own_detail());
    }
  };
  if (!try_allocating(end_turns)) give_up();
}

void RunRecorder::resume(Stamp now, std::uint64_t wait_ns) noexcept {
  if (state == State::reading) tree_.resume(now, wait_ns);
}

void RunRecorder::restart(Stamp now) noexcept {
  if (state != State::reading) return;
  tree_.restart(now);
  forget_calls(least_listed_ns_ == list_no_call ? list_no_call : 0);
  calls_seen_ = 0;
}

bool RunRecorder::finish(ThreadState& thread, Stamp now, std::uint64_t duration_ns, Snapshot* result) noexcept {
  try_allocating([&] {
    const bool ranks = !is_below_slowest(thread, now, duration_ns);
    if (!ranks && result == nullptr) return;
    if (!may_allocate_for(ranks ? path_->name->text : "Capture::finish()")) return;
    if (!catch_up(thread) || state == State::failed) return;
    CallSplit split;
    for_each_feature(&Feature::split_call, thread, now, split);
    is_split_ = split.is_measured();
    if (result != nullptr) *result = to_snapshot(duration_ns);
    if (ranks) keep_run(thread, *this, now, duration_ns, holder_);
  });
  return state == State::unread || tree_.is_small();
}

Snapshot RunRecorder::to_snapshot(std::uint64_t duration_ns) const {
  Snapshot run;
  describe_process(run);
  // A Capture reads the clock itself, so its times are no estimates.
  if (run.clock == "sampled") run.clock = wall_clock_name();
  run.elapsed_ns = duration_ns;
  run.cpu_profiled_ns = is_split_ ? run.elapsed_ns : 0;
  const FlatTree tree = this->tree();
  run.phases = tree.to_phases();
  PathTotals sums;
  for (const PathTotals& row : tree.totals) {
    for (const auto& [slot, count] : row.counters) {
      if (count != 0) sums.add_counter(slot, count);
    }
  }
  for (const auto& [slot, count] : sums.counters_in_order()) {
    run.metrics.push_back(describe_metric(*series_slots[slot].metric));
    run.metrics.back().series.push_back({.value = static_cast<double>(count), .count = count});
  }
  return run;
}

}  // namespace observatory::detail
