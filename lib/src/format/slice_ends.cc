#include "format/slice_ends.h"

#include <algorithm>

#include "model/trace_times.h"

namespace observatory::detail {
namespace {

/// More than the rounding errors of a viewer's sums, which grow past a nanosecond after some days.
std::uint64_t safe_gap_ns(const std::vector<TraceCall>& calls) noexcept {
  constexpr std::uint64_t eighth_microsecond_ns = 125;
  constexpr unsigned trusted_bits = 50;
  bool exact = true;
  std::uint64_t latest_ns = 0;
  for (const TraceCall& call : calls) {
    exact = exact && call.start_ns % eighth_microsecond_ns == 0 && call.duration_ns % eighth_microsecond_ns == 0;
    latest_ns = std::max(latest_ns, end_ns_of(call));
  }
  return exact ? 0 : 1 + (latest_ns >> trusted_bits);
}

}  // namespace

std::vector<std::uint64_t> slice_ends_ns(const std::vector<TraceCall>& calls) {
  constexpr std::size_t no_parent = SIZE_MAX;
  const std::uint64_t gap_ns = safe_gap_ns(calls);
  std::vector<std::uint64_t> ends(calls.size());
  std::vector<std::size_t> parents(calls.size());
  const auto end_before = [&](std::size_t call, std::uint64_t limit_ns) {
    ends[call] = std::max(calls[call].start_ns, std::min(ends[call], limit_ns - std::min(limit_ns, gap_ns)));
  };
  std::size_t innermost = no_parent;
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (; innermost != no_parent && ends[innermost] <= calls[call].start_ns; innermost = parents[innermost]) {
      end_before(innermost, calls[call].start_ns);
    }
    ends[call] = end_ns_of(calls[call]);
    parents[call] = innermost;
    innermost = call;
  }
  for (std::size_t call = 0; call < calls.size(); ++call) {
    if (parents[call] != no_parent) end_before(call, ends[parents[call]]);
  }
  return ends;
}

}  // namespace observatory::detail
