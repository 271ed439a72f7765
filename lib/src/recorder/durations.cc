#include "recorder/durations.h"

namespace observatory::detail {

void Durations::cover(std::uint32_t bin, DeferredReclaimer& reclaimer) {
  // Whole cache lines' worth: few enough regrowths, and little waste.
  std::uint32_t first = bin / 8 * 8;
  std::uint32_t end = first + 8;
  if (bin_count_ != 0) {
    end = std::max(end, first_bin_ + bin_count_);
    first = std::min(first, first_bin_);
  }
  auto* block = Block<Sum>::make(first, end - first);
  for (std::uint32_t i = first; i < end; ++i) {
    block->items()[i - first].set(i - first_bin_ < bin_count_ ? cell(bin_zero_, i).get() : i);
  }
  reclaimer.replace(block_, block);
  if (bin_count_ == 0) pending_.publish(first);
  bin_zero_ = reinterpret_cast<std::uintptr_t>(block->data()) - first * sizeof(Sum);
  first_bin_ = first;
  bin_count_ = end - first;
}

void Durations::add(std::uint64_t ns, bool summed, std::uint64_t budget_ns, DeferredReclaimer& reclaimer) {
  const std::uint32_t bin = bin_of(ns);
  if (needs_bin(ns)) cover(bin, reclaimer);
  max_.set(std::max(max_.get(), ns));
  recent_max_.set(std::max(recent_max_.get(), ns));
  if (ns != 0) shortest_usual_.count = std::min(shortest_usual_.count, HalfNs::from_ns(ns).count);
  longest_usual_ =
      HalfNs::from_ns(std::min({recent_max_.get(), budget_ns == 0 ? UINT64_MAX : budget_ns, long_call_ns - 1}));
  if (summed) sum_half_ns_.add(HalfNs::from_ns(ns).count);
  count_in(bin);
}

void Durations::clear() noexcept {
  for (std::uint32_t bin = first_bin_; bin < first_bin_ + bin_count_; ++bin) cell(bin_zero_, bin).set(bin);
  pending_.set(first_bin_);
  sum_half_ns_.set(0);
  max_.set(0);
  forget_recent_max();
}

}  // namespace observatory::detail
