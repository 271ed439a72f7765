#include "features/trace/tracing.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "features/trace/trace_store.h"
#include "recorder/feature.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

// A bit for each of the rings that this thread has written to.
OBS_DETAIL_TLS std::uint32_t traced_classes = 0;

}  // namespace

std::optional<TracedCall> traced_call_of(const ThreadState& thread, const Frame& frame, std::int64_t end_ns) noexcept {
  if (thread.has(sampled_clock) || frame.recurses() || frame.has(is_untimed) || !frame.started()) return std::nullopt;
  const bool continued = frame.has(was_suspended);
  const std::int64_t start_ns =
      continued ? frame.resumed_ns.get() : frame.wall_start_ns(thread.clock.get().offset_ns());
  if (start_ns > end_ns) return std::nullopt;
  return TracedCall{start_ns,
                    static_cast<std::uint64_t>(end_ns - start_ns),
                    frame.node.get()->path_id,
                    static_cast<std::uint32_t>(thread.id),
                    continued ? +TracedCall::is_continued : 0U,
                    call_id_of(frame.token.get()),
                    frame.has(has_origin) ? frame.origin.get() : 0};
}

void trace_turn(ThreadState& thread, Stamp now) noexcept {
  TraceStore* store = trace_store;
  if (store == nullptr) return;
  const Frame& frame = *thread.top.get();
  const std::optional<TracedCall> call = traced_call_of(thread, frame, wall_ns_of(thread, now));
  if (!call || call->duration_ns < long_call_ns) return;
  const std::size_t ring = class_of(call->duration_ns);
  traced_classes |= 1U << ring;
  SharedText::Buffer buffer;
  store->calls[ring].append(*call, frame.own_detail(buffer));
}

void trace_overrun(const ThreadState& thread, Stamp now, std::uint64_t budget_ns) noexcept {
  TraceStore* store = trace_store;
  if (store == nullptr) return;
  const Frame& frame = *thread.top.get();
  const std::int64_t start_ns = frame.wall_start_ns(thread.clock.get().offset_ns());
  CallSplit split;
  for_each_feature(&Feature::split_call, thread, now, split);
  const Overrun overrun{start_ns,
                        ns_between(Stamp::at(start_ns), Stamp::at(wall_ns_of(thread, now))),
                        budget_ns,
                        frame.node.get()->path->id,
                        static_cast<std::uint32_t>(thread.id),
                        frame.has(was_suspended),
                        split.is_measured()};
  SharedText::Buffer buffer;
  EntryRing<Overrun>::Text text;
  std::memcpy(text.data(), &split, sizeof split);
  std::size_t size = split.is_measured() ? sizeof split : 0;
  size += frame.own_detail(buffer).copy(&text[size], buffer.size());
  store->overruns[class_of(overrun.duration_ns)].append(overrun, {text.data(), size});
  ++store->overrun_count;
}

void trace_thread_exit(const ThreadState& thread) noexcept {
  TraceStore* store = trace_store;
  if (store == nullptr || traced_classes == 0) return;
  const CleanText name = own_thread_name(thread);
  const TracedCall entry = TracedCall::name_of_thread(static_cast<std::uint32_t>(thread.id));
  for (std::size_t ring = 0; ring < store->calls.size(); ++ring) {
    if ((traced_classes >> ring & 1) != 0) store->calls[ring].append(entry, name.view());
  }
}

}  // namespace observatory::detail
