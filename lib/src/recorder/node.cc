#include "recorder/node.h"

#include <utility>

#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {

Node::~Node() {
  for (CounterCell* cell = counters.next.get(); cell != nullptr;) delete std::exchange(cell, cell->next.get());
  if (const NodeExtras* more = extras.get()) {
    delete more->peaks.detail.get();
    delete more->recent_peaks.detail.get();
    delete more;
  }
}

NodeExtras& Node::make_extras() {
  extras.publish(new NodeExtras);
  return *extras.get();
}

NodeExtras* Node::try_make_extras() noexcept {
  const SuppressRecording suppress;
  if (may_allocate_for(path->name->text)) try_allocating([&] { ensure_extras(); });
  return extras.get();
}

void Node::clear() noexcept {
  self.clear();
  durations.clear();
  untimed_calls.set(0);
  for (Sum& count : records) count.set(0);
  for (CounterCell* cell = &counters; cell != nullptr; cell = cell->next.get()) cell->value.set(0);
  if (NodeExtras* more = extras.get()) {
    SharedText* detail = more->peaks.detail.get();
    SharedText* recent_detail = more->recent_peaks.detail.get();
    new (more) NodeExtras;
    more->peaks.detail.set(detail);
    more->recent_peaks.detail.set(recent_detail);
  }
}

}  // namespace observatory::detail
