#include "features/trace/lanes.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "recorder/process_state.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {
namespace {

struct LaneCall : TracedCall {
  std::string_view detail;
  std::optional<TraceLink> link{};

  void end_at(std::int64_t ns) noexcept { duration_ns = static_cast<std::uint64_t>(ns - start_ns); }
};

/// Calls with the same start and duration are told apart by depth.
auto nesting_order(const LaneCall& call) noexcept {
  return std::tuple(+call.thread, call.start_ns, ~call.duration_ns, path_by_id(call.path).depth, call.path);
}

bool comes_before(const LaneCall& a, const LaneCall& b) noexcept {
  if (a.thread != b.thread) return a.thread < b.thread;
  return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : nesting_order(a) < nesting_order(b);
}

/// Whether `later`, which starts inside `call` or with it, is that call from another list. Their starts differ if the
/// thread's timeline has been mended in between.
bool is_same_call(const LaneCall& call, const LaneCall& later) noexcept {
  return call.path == later.path &&
         (call.duration_ns == later.duration_ns || (later.has(TracedCall::is_open) && call.start_ns == later.start_ns));
}

void fill_in(LaneCall& call, const LaneCall& copy) noexcept {
  if (call.detail.empty()) call.detail = copy.detail;
  if (!copy.has(TracedCall::is_open) && copy.duration_ns == call.duration_ns) call.flags &= ~TracedCall::is_open;
  if (call.id != 0) return;
  call.id = copy.id;
  call.from = copy.from;
  call.flags |= copy.flags & TracedCall::is_continued;
}

/// A call that was read from its thread's stack may seem longer than it turned out, and would not meet its finished
/// copy in nest_calls().
void end_open_calls_that_finished(std::vector<LaneCall>& calls) {
  std::unordered_multimap<CallId, LaneCall*> open;
  for (LaneCall& call : calls) {
    if (call.has(TracedCall::is_open) && call.id != 0) open.emplace(call.id, &call);
  }
  for (const LaneCall& call : calls) {
    if (call.has(TracedCall::is_open) || call.duration_ns == 0) continue;
    for (auto [copy, end] = open.equal_range(call.id); copy != end; ++copy) {
      LaneCall& seen = *copy->second;
      if (seen.thread == call.thread && seen.start_ns == call.start_ns) seen.duration_ns = call.duration_ns;
    }
  }
}

/// Leaves each of the sorted calls once, inside the one that it starts in.
void nest_calls(std::vector<LaneCall>& calls) {
  std::vector<LaneCall*> around;
  std::size_t kept = 0;
  for (LaneCall& call : calls) {
    const auto has_ended = [&](const LaneCall& outer) {
      return outer.thread != call.thread || (outer.end_ns() <= call.start_ns && outer.start_ns != call.start_ns);
    };
    while (!around.empty() && has_ended(*around.back())) around.pop_back();
    // A copy of an open call may be shorter than the calls that start with it.
    const auto same = std::find_if(around.rbegin(), around.rend(), [&](const LaneCall* outer) {
      return is_same_call(*outer, call) || outer->start_ns != call.start_ns;
    });
    if (same != around.rend() && is_same_call(**same, call)) {
      fill_in(**same, call);
      continue;
    }
    if (!around.empty() && call.end_ns() > around.back()->end_ns()) {
      // What was open when last seen lasted at least as long as the calls inside it.
      const auto finished = std::find_if(around.rbegin(), around.rend(),
                                         [](const LaneCall* outer) { return !outer->has(TracedCall::is_open); });
      if (finished != around.rend()) call.end_at(std::min(call.end_ns(), (*finished)->end_ns()));
      for (auto outer = around.rbegin(); outer != finished; ++outer) {
        (*outer)->end_at(std::max((*outer)->end_ns(), call.end_ns()));
      }
    }
    around.push_back(&(calls[kept++] = call));
  }
  calls.resize(kept);
}

/// A Task's turn comes from its last one, and a call under a Context from the call that the Context was taken in.
void link_calls(std::vector<LaneCall>& calls) {
  const auto key = [](std::uint32_t path, CallId id) { return std::uint64_t{path} << 32 | id; };
  // A call with the name of its Context's phase has that same path.
  const auto origin_keys = [&](const LaneCall& call) {
    return std::array{key(path_by_id(call.path).parent->id, call.from), key(call.path, call.from)};
  };
  std::unordered_map<std::uint64_t, std::vector<const LaneCall*>> turns;
  for (const LaneCall& call : calls) {
    if (call.has(TracedCall::is_continued)) turns.try_emplace(key(call.path, call.id));
    if (call.from == 0) continue;
    for (const std::uint64_t wanted : origin_keys(call)) turns.try_emplace(wanted);
  }
  if (turns.empty()) return;
  for (const LaneCall& call : calls) {
    if (const auto wanted = turns.find(key(call.path, call.id)); wanted != turns.end()) wanted->second.push_back(&call);
  }
  for (auto& entry : turns) std::ranges::sort(entry.second, {}, &LaneCall::start_ns);

  const auto latest_before = [&](std::uint64_t wanted, std::int64_t ns) -> const LaneCall* {
    const std::vector<const LaneCall*>& found = turns[wanted];
    const auto after = std::ranges::lower_bound(found, ns, {}, &LaneCall::start_ns);
    return after == found.begin() ? nullptr : *(after - 1);
  };
  for (LaneCall& call : calls) {
    const bool continued = call.has(TracedCall::is_continued);
    if (const LaneCall* last = continued ? latest_before(key(call.path, call.id), call.start_ns) : nullptr) {
      call.link = {last->thread, since_process_start(std::min(last->end_ns(), call.start_ns))};
      continue;
    }
    for (const std::uint64_t wanted : origin_keys(call)) {
      const LaneCall* origin = call.from != 0 ? latest_before(wanted, call.start_ns + 1) : nullptr;
      if (origin != nullptr) call.link = {origin->thread, since_process_start(origin->start_ns)};
    }
  }
}

}  // namespace

std::vector<TraceLane> build_lanes(std::span<const CallList* const> sources, TimeSpan span) {
  std::vector<LaneCall> calls;
  std::unordered_map<std::uint32_t, std::string_view> names;
  for (const CallList* source : sources) {
    for (const CallList::Item& item : source->items()) {
      if (item.has(TracedCall::is_thread_name)) {
        names.try_emplace(item.thread, source->text_of(item));
      } else if (span.overlaps(item)) {
        LaneCall& call = calls.emplace_back(LaneCall{static_cast<const TracedCall&>(item), source->text_of(item)});
        if (call.end_ns() <= span.end_ns) continue;
        call.end_at(span.end_ns);
        call.flags |= TracedCall::is_open;
      }
    }
  }
  end_open_calls_that_finished(calls);
  std::ranges::stable_sort(calls, comes_before);
  nest_calls(calls);
  link_calls(calls);

  std::vector<TraceLane> lanes;
  for (auto first = calls.begin(); first != calls.end();) {
    const auto last =
        std::find_if(first, calls.end(), [&](const LaneCall& call) { return call.thread != first->thread; });
    TraceLane& lane = lanes.emplace_back();
    lane.thread = first->thread;
    lane.name = names[first->thread];
    lane.calls.reserve(static_cast<std::size_t>(last - first));
    for (; first != last; ++first) {
      const std::uint64_t start_ns = since_process_start(first->start_ns);
      lane.calls.push_back({first->path, first->has(TracedCall::is_open), start_ns,
                            since_process_start(first->end_ns()) - start_ns, std::string(first->detail), first->link});
    }
  }
  return lanes;
}

}  // namespace observatory::detail
