#include "features/trace/trace_store.h"

#include <new>
#include <span>

#include "platform/pages.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

// A multiple of every page size, so that the slots can be given back without the store at their head.
constexpr std::size_t head_bytes = 64 << 10;
static_assert(sizeof(TraceStore) <= head_bytes);

// Each ring of overruns has one part in this many of the slots.
constexpr std::size_t overrun_ring_parts = 256;
constexpr std::size_t fewest_overrun_slots = 64;
// Of each hundred slots for calls. Short ones are the most.
constexpr std::array<std::size_t, trace_class_ns.size()> class_shares{52, 24, 12, 8, 4};

std::size_t mapped_bytes(std::size_t trace_bytes) noexcept { return trace_bytes / 8 * 5; }

std::span<RingSlot> slots_of(TraceStore& store) noexcept {
  return {reinterpret_cast<RingSlot*>(reinterpret_cast<char*>(&store) + head_bytes),
          (mapped_bytes(store.bytes) - head_bytes) / sizeof(RingSlot)};
}

void start_rings(TraceStore& store, std::int64_t now_ns) noexcept {
  store.started_ns = now_ns;
  // A call that ends at this very moment is in the trace.
  const std::int64_t before_ns = store.started_ns - 1;
  std::span<RingSlot> slots = slots_of(store);
  const std::size_t overrun_slots = std::max(slots.size() / overrun_ring_parts, fewest_overrun_slots);
  for (EntryRing<Overrun>& ring : store.overruns) {
    ring.start(slots.first(overrun_slots), before_ns);
    slots = slots.subspan(overrun_slots);
  }
  store.overrun_count = store.gathered_overrun_count = 0;
  const std::size_t slots_per_share = slots.size() / 100;
  for (std::size_t i = 0; i < store.calls.size(); ++i) {
    store.calls[i].start(slots.first(slots_per_share * class_shares[i]), before_ns);
    slots = slots.subspan(slots_per_share * class_shares[i]);
  }
}

/// They read as unused afterwards.
void release_slots(TraceStore& store) noexcept { release_pages(slots_of(store).data(), slots_of(store).size_bytes()); }

TraceStore* map_store(std::size_t bytes) noexcept {
  void* memory = map_pages(mapped_bytes(bytes));
  if (memory == nullptr) return nullptr;
  auto* store = new (memory) TraceStore;
  store->bytes = bytes;
  start_rings(*store, wall_ns());
  return store;
}

}  // namespace

bool resize_trace(std::size_t bytes) noexcept {
  const TraceStore* current = trace_store;
  if (bytes == (current == nullptr ? 0 : current->bytes)) return true;
  TraceStore* fresh = bytes == 0 ? nullptr : map_store(bytes);
  if (TraceStore* old = trace_store.exchange(fresh)) release_slots(*old);
  return bytes == 0 || fresh != nullptr;
}

void restart_trace() noexcept {
  if (TraceStore* store = trace_store) {
    release_slots(*store);
    start_rings(*store, process_state.started_ns);
  }
}

}  // namespace observatory::detail
