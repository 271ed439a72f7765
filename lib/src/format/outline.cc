#include "format/outline.h"

#include <algorithm>

#include "format/quantity.h"
#include "model/measures.h"

namespace observatory::detail {
namespace {

double calls_within(const std::vector<PhaseStats>& phases) noexcept {
  double calls = 0;
  for (const PhaseStats& phase : phases) calls += phase.calls + calls_within(phase.children);
  return calls;
}

}  // namespace

std::string_view OutlineRow::name() const noexcept { return masked ? masked_name : phase->name; }

Outline::Outline(const Snapshot& shown, const Snapshot& whole, bool show_hidden)
    : shown_(shown), show_hidden_(show_hidden), whole_calls_(calls_within(whole.phases)) {
  for (const PhaseStats& phase : whole.phases) whole_ns_ += phase.total_ns;
  for (const Metric& metric : whole.metrics) {
    if (metric.type == MetricType::counter && metric.unit != Unit::none) counter_units_[metric.name] = metric.unit;
  }
  list(shown.phases, 0);
  if (note_idle(whole.phases, nullptr) != 0) idle_ns_ = note_idle(whole.phases, &shown.phases);
}

double Outline::note_idle(const std::vector<PhaseStats>& all, const std::vector<PhaseStats>* shown) {
  double sum_ns = 0;
  // A filter keeps the order.
  std::size_t next = 0;
  for (const PhaseStats& phase : all) {
    const bool is_shown = shown != nullptr && next < shown->size() && (*shown)[next].name == phase.name;
    const PhaseStats* same = is_shown ? &(*shown)[next++] : nullptr;
    const double ns =
        (phase.idle ? phase.self_ns : 0) + note_idle(phase.children, is_shown ? &same->children : nullptr);
    if (is_shown && ns != 0) idle_ns_in_[same] = ns;
    sum_ns += ns;
  }
  return sum_ns;
}

double Outline::idle_ns_in(const PhaseStats& phase) const noexcept {
  const auto found = idle_ns_in_.find(&phase);
  return found == idle_ns_in_.end() ? 0 : found->second;
}

std::string Outline::share_of(double ns, double idle_ns) const {
  if (idle_ns != 0 && ns <= idle_ns) return "idle";
  return share_text(ns - idle_ns, std::max(whole_ns_ - idle_ns_, 0.0), 1);
}

std::string_view Outline::mask(std::string_view name) const noexcept { return hides(name) ? masked_name : name; }

Unit Outline::unit_of(std::string_view counter) const noexcept {
  const auto found = counter_units_.find(counter);
  return found == counter_units_.end() ? Unit::none : found->second;
}

double Outline::list(const std::vector<PhaseStats>& phases, std::size_t depth) {
  double unlisted_ns = 0;
  for (const PhaseStats& phase : phases) {
    const std::size_t place = rows_.size();
    const bool hidden = hides(phase.name);
    rows_.push_back({&phase, depth, hidden});
    const double unlisted_inside_ns = list(phase.children, depth + 1);
    rows_[place].unlisted_ns = unlisted_inside_ns;
    if (!hidden) continue;
    ++hidden_phases_;
    if (rows_.size() != place + 1) continue;
    rows_.pop_back();
    unlisted_ns += phase.total_ns;
  }
  return unlisted_ns;
}

}  // namespace observatory::detail
