#include "features/trace/recent_calls.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/locks.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_names.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

/// Where the calls that other threads have ended stop. Their owner closes them only when it next records.
std::vector<ForeignEnd> foreign_ends_of(const ThreadState& thread) {
  const std::lock_guard lock(locks->registry);
  return thread.foreign_ends;
}

void add_open_calls(ThreadState& thread, TimeSpan span, std::int64_t now_ns, CallList& calls) {
  if (thread.has(sampled_clock)) return;
  const DeferredReclaimer::ReadGuard guard(thread.reclaimer);
  std::vector<FrameCopy> frames;
  copy_stack(thread, frames);
  if (frames.empty()) return;
  const std::vector<ForeignEnd> ends = foreign_ends_of(thread);
  std::int64_t end_ns = now_ns;
  std::uint32_t open = TracedCall::is_open;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const FrameCopy& frame = frames[i];
    const auto ended = std::ranges::find(ends, frame.token, &ForeignEnd::token);
    if (ended != ends.end() && ended->at && thread.clock.get().source() == ThreadSource::wall) {
      end_ns = std::min(end_ns, thread.wall_ns_at(ended->at));
      open = 0;
    }
    if (recurses_in(frames, i) || !frame.start || (frame.marks & is_untimed) != 0) continue;
    const bool continued = (frame.marks & was_suspended) != 0;
    const std::int64_t start_ns = continued                             ? frame.resumed_ns
                                  : (frame.marks & has_wall_start) != 0 ? frame.wall_start.ns()
                                                                        : thread.wall_ns_at(frame.start);
    if (start_ns > end_ns) continue;
    const TracedCall call{start_ns,
                          static_cast<std::uint64_t>(end_ns - start_ns),
                          frame.node->path->id,
                          static_cast<std::uint32_t>(thread.id),
                          open | (continued ? +TracedCall::is_continued : 0U),
                          call_id_of(frame.token),
                          (frame.marks & has_origin) != 0 ? frame.origin : 0};
    if (span.overlaps(call)) calls.add(call, (frame.marks & has_detail) != 0 ? detail_of(frame) : std::string());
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
