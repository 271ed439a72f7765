#include "features/heap/heap_samples.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "recorder/stacks/openers.h"

namespace observatory::detail {
namespace {

// A loop that takes and frees a large block is picked each time round. So each caller has a budget of walks, which is
// for 2 GiB at once and 1 GiB a second.
constexpr std::uint32_t most_walks = 4096;
constexpr std::uint32_t walks_per_turn = 200;

}  // namespace

HeapSite* HeapSamples::new_site(const HeapOwner& owner, const StartFrame& frame, std::uint64_t caller) noexcept {
  for (std::size_t number = next_++; number < capacity; number = next_++) {
    HeapSite& site = sites_[number];
    std::uint32_t state = site.state;
    if (state != HeapSite::unused || !site.state.compare_exchange_strong(state, HeapSite::claimed)) continue;
    for (std::size_t used = used_; used <= number && !used_.compare_exchange_weak(used, number + 1);) {
    }
    site.owner = owner;
    site.caller = caller;
    SampledStack& stack = stacks_[number];
    obs_detail_profiler.walk_from(frame, nullptr, openers_of(*owner.path), stack);
    // The first frame is the wrapper's.
    if (stack.depth > 1) std::shift_left(stack.frames.begin(), stack.frames.begin() + stack.depth--, 1);
    site.state = HeapSite::ready + 1;
    return &site;
  }
  return nullptr;
}

HeapSite* HeapSamples::share_site(HeapSite& site, std::uint64_t caller) noexcept {
  for (std::uint32_t state = site.state; state >= HeapSite::ready;) {
    if (!site.state.compare_exchange_weak(state, state + 1)) continue;
    if (site.caller == caller) return &site;
    --site.state;
    break;
  }
  return nullptr;
}

bool HeapSamples::add(const void* block, std::uint64_t weight, const HeapOwner& owner, const StartFrame& wrapper,
                      const void* caller) noexcept {
  // One that is still listed was freed by a function that has no wrapper.
  const std::optional<LiveBlock> was_listed = blocks_.take(block);
  if (was_listed) release(*was_listed);
  const std::uint64_t hash = mix(mix(reinterpret_cast<std::uintptr_t>(caller), wrapper.stack_pointer), owner.path->id);
  Caller& known = callers_[hash % callers_.size()];
  HeapSite* site = known.walks >= most_walks ? share_site(sites_[known.last_site], hash) : nullptr;
  const bool has_stack = site == nullptr;
  if (has_stack) site = new_site(owner, wrapper, hash);
  if (site == nullptr) {
    has_lost_ = true;
    return false;
  }
  const auto number = static_cast<std::uint32_t>(site - sites_.data());
  if (has_stack) {
    known.last_site = number;
    ++known.walks;
  }
  const LiveBlock live{weight, number, has_stack};
  site->new_bytes += live.weight;
  (has_stack ? site->live_bytes : site->other_bytes) += live.weight;
  ++live_blocks_;
  has_news_ = true;
  if (blocks_.add(block, live)) return !was_listed;
  release(live);
  has_lost_ = true;
  return false;
}

void HeapSamples::release(LiveBlock block) noexcept {
  HeapSite& site = sites_[block.site];
  (block.has_stack ? site.live_bytes : site.other_bytes) -= block.weight;
  --site.state;
  --live_blocks_;
}

std::uint64_t HeapSamples::take(const void* block) noexcept {
  return std::bit_cast<std::uint64_t>(blocks_.take(block).value_or(LiveBlock{}));
}

bool HeapSamples::settle(const void* block, std::uint64_t sample, bool is_live) noexcept {
  const auto live = std::bit_cast<LiveBlock>(sample);
  if (is_live && blocks_.add(block, live)) return true;
  release(live);
  return false;
}

void HeapSamples::allow_more_walks() noexcept {
  for (Caller& caller : callers_)
    caller.walks = std::clamp(caller.walks.load(), walks_per_turn, most_walks) - walks_per_turn;
}

}  // namespace observatory::detail
