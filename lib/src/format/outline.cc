#include "format/outline.h"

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
