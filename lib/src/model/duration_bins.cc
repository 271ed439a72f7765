#include "model/duration_bins.h"

#include <algorithm>

#include "model/saturation.h"

namespace observatory::detail {
namespace {

/// The shortest duration in the bucket that ends at `le_ns`.
std::uint64_t shortest_in(std::uint64_t le_ns) noexcept {
  return le_ns <= 16 ? le_ns : le_ns - std::bit_floor(le_ns - 1) / 8 + 1;
}

std::uint64_t percentile(const DurationStats& duration, std::uint64_t percent) noexcept {
  const std::uint64_t rank = duration.count / 100 * percent + (duration.count % 100 * percent + 99) / 100;
  if (rank == duration.count && duration.max_ns) return *duration.max_ns;
  std::uint64_t seen = 0;
  for (const DurationBucket& bucket : duration.buckets) {
    seen += bucket.count;
    if (seen < rank) continue;
    // A bucket is at most an eighth wider than its start, so its middle is within 6.25% of all in it.
    const std::uint64_t shortest = shortest_in(bucket.le_ns);
    return std::min(shortest + (bucket.le_ns - shortest) / 2, duration.max_ns.value_or(bucket.le_ns));
  }
  return 0;
}

}  // namespace

bool is_in_bucket(std::uint64_t ns, const DurationBucket& bucket) noexcept {
  return ns >= shortest_in(bucket.le_ns) && ns <= bucket.le_ns;
}

void summarize(DurationStats& duration) noexcept {
  duration.count = 0;
  for (const DurationBucket& bucket : duration.buckets) duration.count = saturating_sum(duration.count, bucket.count);
  if (duration.count == 0) return;
  duration.p50_ns = percentile(duration, 50);
  duration.p90_ns = percentile(duration, 90);
  duration.p99_ns = percentile(duration, 99);
}

}  // namespace observatory::detail
