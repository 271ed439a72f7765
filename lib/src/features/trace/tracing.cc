#include "features/trace/tracing.h"

#include <algorithm>

#include "recorder/thread_clock.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

/// Null if this thread's calls are not traced. Those of the sampled clock have no times.
TraceStore* store_for(const ThreadState& thread) noexcept {
  return thread.is_scratch || thread.has(sampled_clock) ? nullptr : trace_store.load();
}

std::uint64_t ns_until(const ThreadState& thread, std::int64_t start_ns, Stamp now) noexcept {
  return ns_between(Stamp::at(start_ns), Stamp::at(wall_ns_of(thread, now)));
}

}  // namespace

void trace_top_slowly(ThreadState& thread, Stamp now) noexcept {
  TraceStore* store = store_for(thread);
  const Frame& frame = *thread.top.get();
  if (store == nullptr || frame.recurses() || frame.has(is_untimed)) return;
  const std::int64_t start_ns = frame.has(was_suspended) ? frame.resumed_ns.get() : wall_start_ns(thread, frame);
  const TracedCall call{start_ns,
                        ns_until(thread, start_ns, now),
                        frame.node.get()->path->id,
                        static_cast<std::uint32_t>(thread.id),
                        frame.has(was_suspended) ? +TracedCall::is_continued : 0U,
                        call_id_of(frame.token.get()),
                        frame.has(has_origin) ? frame.origin.get() : 0};
  if (call.duration_ns < shortest_traced_ns) return;
  const std::size_t ring = class_of(call.duration_ns);
  thread.traced_classes |= 1U << ring;
  SharedText::Buffer buffer;
  store->calls[ring].append(call, frame.own_detail(buffer));
}

void trace_overrun(const ThreadState& thread, Stamp now, std::uint64_t budget_ns) noexcept {
  TraceStore* store = store_for(thread);
  if (store == nullptr) return;
  const Frame& frame = *thread.top.get();
  const std::int64_t start_ns = wall_start_ns(thread, frame);
  SharedText::Buffer buffer;
  const Overrun overrun{start_ns,
                        ns_until(thread, start_ns, now),
                        budget_ns,
                        frame.node.get()->path->id,
                        static_cast<std::uint32_t>(thread.id),
                        frame.has(was_suspended)};
  store->overruns[class_of(overrun.duration_ns)].append(overrun, frame.own_detail(buffer));
  ++store->overrun_count;
}

void trace_thread_exit(const ThreadState& thread) noexcept {
  TraceStore* store = trace_store;
  if (store == nullptr || thread.traced_classes == 0) return;
  const CleanText name = own_thread_name(thread);
  const TracedCall entry = TracedCall::name_of_thread(static_cast<std::uint32_t>(thread.id));
  for (std::size_t ring = 0; ring < store->calls.size(); ++ring) {
    if ((thread.traced_classes >> ring & 1) != 0) store->calls[ring].append(entry, name.view());
  }
}

}  // namespace observatory::detail
