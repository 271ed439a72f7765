#include "features/trace/recent_calls.h"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/locks.h"
#include "features/trace/tracing.h"
#include "recorder/foreign_ends.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "recorder/thread_names.h"

namespace observatory::detail {
namespace {

void add_open_calls(ThreadState& thread, TimeSpan span, std::int64_t now_ns, CallList& calls) {
  const bool has_wall_stamps = thread.clock.get().source() == ThreadSource::wall;
  // A call whose end has been stamped, but is not in a ring yet, must not seem to go on.
  const std::int64_t settled_ns = has_wall_stamps && is_in_transition(thread)
                                      ? std::min(now_ns, thread.wall_ns_at(thread.last_stamp.read()))
                                      : now_ns;
  StackCopy stack(thread);
  if (stack.frames().empty()) return;
  std::unique_lock lock(locks->registry);
  const std::optional<ForeignStop> stop = has_wall_stamps ? foreign_stop(thread, stack) : std::nullopt;
  lock.unlock();
  for (const Frame& frame : stack.frames()) {
    const bool has_ended = stop && &frame >= stop->outermost;
    std::int64_t end_ns = &frame == &stack.frames().back() ? settled_ns : now_ns;
    if (has_ended) end_ns = std::min(now_ns, thread.wall_ns_at(&frame == stop->outermost ? stop->last : stop->first));
    std::optional<TracedCall> call = traced_call_of(thread, frame, end_ns);
    if (!call || !span.overlaps(*call)) continue;
    if (!has_ended) call->flags |= TracedCall::is_open;
    calls.add(*call, stack.detail_of(frame));
  }
}

}  // namespace

RecentCalls read_recent_calls(const TraceStore* store, TimeSpan span, std::int64_t now_ns) {
  RecentCalls recent;
  if (store == nullptr) return recent;
  // Stacks come first: a call is in its ring before it leaves the stack.
  const std::vector<ThreadRef> threads = all_threads.copy();
  for (const ThreadRef& thread : threads) add_open_calls(*thread, span, now_ns, recent.calls);

  std::unordered_map<std::uint32_t, std::string> names;
  for (std::size_t ring = 0; ring < store->calls.size(); ++ring) {
    recent.complete_after_ns[ring] = store->calls[ring].read(
        [&](const TracedCall& call) { return call.has(TracedCall::is_thread_name) || span.overlaps(call); },
        [&](std::uint64_t /*ticket*/, const TracedCall& call, std::string_view text) {
          if (!call.has(TracedCall::is_thread_name)) return recent.calls.add(call, text);
          names[call.thread] = text;
        });
  }

  std::unordered_set<std::uint32_t> in_trace;
  for (const CallList::Item& call : recent.calls.items()) in_trace.insert(call.thread);
  for (const ThreadRef& thread : threads) {
    const auto id = static_cast<std::uint32_t>(thread->id);
    // The others may have shorter calls in a kept run, and are spared the reading of a file.
    const ThreadName name = ThreadName::of(*thread);
    recent.calls.add(TracedCall::name_of_thread(id), in_trace.erase(id) != 0 ? name.current(id) : name.text);
  }
  for (const auto& [id, name] : names) {
    if (in_trace.contains(id)) recent.calls.add(TracedCall::name_of_thread(id), name);
  }
  return recent;
}

}  // namespace observatory::detail
