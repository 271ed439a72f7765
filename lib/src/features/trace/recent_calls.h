// Reads the trace's rings and every thread's open calls. Threads: any, with recording suppressed.
#pragma once

#include <array>
#include <cstdint>

#include "features/trace/trace_store.h"
#include "recorder/call_list.h"

namespace observatory::detail {

/// Wall time, both ends included.
struct TimeSpan {
  [[nodiscard]] bool overlaps(const TracedCall& call) const noexcept {
    return call.start_ns <= end_ns && call.end_ns() >= start_ns;
  }

  std::int64_t start_ns;
  std::int64_t end_ns;
};

struct RecentCalls {
  /// In no order, with the names of threads. A call that ended while they were read may be there twice, once open.
  CallList calls;
  /// For each class, the calls that ended after this time are all there.
  std::array<std::int64_t, trace_class_ns.size()> complete_after_ns{};
};

/// The calls that overlap `span`. Open ones end at `now_ns`, which must have been read before this call: a call that
/// is found open then cannot seem to hold one that came after it. `store` may be null.
RecentCalls read_recent_calls(const TraceStore* store, TimeSpan span, std::int64_t now_ns);

}  // namespace observatory::detail
