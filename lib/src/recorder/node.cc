#include "recorder/node.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "recorder/registry/metric_table.h"

namespace observatory::detail {

Node::~Node() {
  for (CounterCell* cell = counters.next.get(); cell != nullptr;) delete std::exchange(cell, cell->next.get());
}

CounterCell* Node::ensure_counter(SeriesKey key, std::string_view counter_name) {
  CounterCell* cell = &counters;
  for (; cell->key.get() != key && cell->key.get() != ~SeriesKey{0}; cell = cell->next.get()) {
    if (cell->next.get() != nullptr) continue;
    if (!may_allocate_for(counter_name)) return nullptr;
    cell->next.publish(new CounterCell);
  }
  cell->key.publish(key);
  return cell;
}

void Node::clear() noexcept {
  self.clear();
  durations.clear();
  untimed_calls.set(0);
  over_budget_calls.set(0);
  for (CounterCell* cell = &counters; cell != nullptr; cell = cell->next.get()) cell->value.set(0);
  parts.for_each(&NodePart::clear);
}

void Node::add_calls_to(PathTotals& totals) const {
  for (const CounterCell* cell = &counters; cell != nullptr; cell = cell->next.read()) {
    const SeriesKey key = cell->key.read();
    if (key != ~SeriesKey{0}) totals.add_counter(slot_of(key), cell->value.get());
  }
  durations.read_bins([&](std::uint32_t bin, std::uint64_t count) { totals.add_calls(bin, count); });
  totals[measure::duration_sum_ns] += durations.sum_ns();
  totals[measure::calls] += untimed_calls.read();
  totals[measure::over_budget_calls] += over_budget_calls.get();
  totals.ever.max_ns = std::max(totals.ever.max_ns, durations.max_ns());
}

}  // namespace observatory::detail
