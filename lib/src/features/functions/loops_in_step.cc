#include "features/functions/loops_in_step.h"

#include <cstdlib>

namespace observatory::detail {
namespace {

constexpr std::size_t samples_per_batch = 64;
constexpr std::size_t max_batches = 4096;
// With fewer, the ticks fall all over each call.
constexpr std::uint64_t fewest_calls_per_batch = 8;
// Each call computes at an offset once at most. So whatever the calls' lengths and waits, two fair samples are within
// this part of a mean call's computing of each other with at most twice that chance.
constexpr std::uint64_t near_parts = 64;
constexpr std::size_t fair_near_pairs = samples_per_batch * (samples_per_batch - 1) / near_parts;

bool fall_together(const std::vector<std::int64_t>& offsets_ns, std::uint64_t mean_call_ns) noexcept {
  const auto near_ns = static_cast<std::int64_t>(mean_call_ns / near_parts);
  std::size_t pairs = 0;
  for (std::size_t i = 0; i < offsets_ns.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) pairs += std::abs(offsets_ns[i] - offsets_ns[j]) < near_ns ? 1 : 0;
  }
  return 2 * pairs > 5 * fair_near_pairs;
}

}  // namespace

bool LoopsInStep::add(std::uint32_t path, std::uint32_t thread, PlaceInCall place, std::uint64_t cpu_ns) {
  if (batches_.size() >= max_batches) batches_.clear();
  Batch& batch = batches_[std::uint64_t{path} << 32 | thread];
  if (batch.offsets_ns.empty()) batch = {place.calls_before, 0, {}};
  batch.offsets_ns.push_back(place.offset_ns);
  batch.cpu_ns += cpu_ns;
  if (batch.offsets_ns.size() == samples_per_batch) {
    const std::uint64_t calls = place.calls_before - batch.calls_before;
    if (calls >= fewest_calls_per_batch && fall_together(batch.offsets_ns, batch.cpu_ns / calls)) {
      in_step_.insert(path);
    } else {
      in_step_.erase(path);
    }
    batch.offsets_ns.clear();
  }
  return in_step_.contains(path);
}

}  // namespace observatory::detail
