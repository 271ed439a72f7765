#include "features/trace/trace_store.h"

#include <memory>
#include <new>
#include <span>
#include <utility>

#include "platform/pages.h"
#include "recorder/box/notes.h"
#include "recorder/cell_memory.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

// Each ring of overruns has one part in this many of the slots.
constexpr std::size_t overrun_ring_parts = 256;
constexpr std::size_t fewest_overrun_slots = 64;
// Of each hundred slots for calls. Short ones are the most.
constexpr std::array<std::size_t, trace_class_ns.size()> class_shares{52, 24, 12, 8, 4};

std::size_t mapped_bytes(std::size_t trace_bytes) noexcept { return trace_bytes / 8 * 5; }

void start_rings(TraceStore& store, std::int64_t now_ns) noexcept {
  store.started_ns = now_ns;
  // A call that ends at this very moment is in the trace.
  const std::int64_t before_ns = store.started_ns - 1;
  std::span<RingSlot> slots = store.slots;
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

/// They read as unused afterwards, unless they are in a file.
void release_slots(TraceStore& store) noexcept { release_pages(store.slots.data(), store.slots.size_bytes()); }

TraceStore* map_store(std::size_t bytes) {
  void* slots = box::take_pages(mapped_bytes(bytes));
  if (slots == nullptr) slots = map_pages(mapped_bytes(bytes));
  if (slots == nullptr) return nullptr;
  std::size_t room = sizeof(TraceStore) + alignof(TraceStore);
  void* memory = allocate_cells(room);
  auto* store = new (std::align(alignof(TraceStore), sizeof(TraceStore), memory, room)) TraceStore;
  // Each stays reachable, so that no leak checker blames the host.
  static constinit TraceStore* newest = nullptr;
  store->older = std::exchange(newest, store);
  store->slots = {static_cast<RingSlot*>(slots), mapped_bytes(bytes) / sizeof(RingSlot)};
  store->bytes = bytes;
  start_rings(*store, wall_ns());
  return store;
}

void note_trace(const TraceStore* store) noexcept {
  static constinit box::Note* note = nullptr;
  box::write_note(note, box::NoteKind::trace, [&](box::Fields& fields) {
    if (store == nullptr || !box::holds(store->slots.data())) return;
    for (std::size_t i = 0; i < store->calls.size(); ++i) store->calls[i].describe(fields.word(trace_class_ns[i]));
  });
}

}  // namespace

bool resize_trace(std::size_t bytes) noexcept {
  const TraceStore* current = trace_store;
  if (bytes == (current == nullptr ? 0 : current->bytes)) return true;
  TraceStore* fresh =
      bytes == 0 ? nullptr : unless_out_of_memory<TraceStore*>(nullptr, [&] { return map_store(bytes); });
  note_trace(fresh);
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
