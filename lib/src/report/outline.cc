#include "report/outline.h"

namespace observatory::detail {
namespace {

constexpr std::string_view masked_name = "(hidden)";

std::uint64_t calls_within(const std::vector<PhaseStats>& phases) noexcept {
  std::uint64_t calls = 0;
  for (const PhaseStats& phase : phases) calls += phase.calls + calls_within(phase.children);
  return calls;
}

}  // namespace

std::string_view OutlineRow::name() const noexcept { return masked ? masked_name : phase->name; }

Outline::Outline(const Snapshot& shown, const Snapshot& whole, bool show_hidden)
    : shown_(shown), show_hidden_(show_hidden), whole_calls_(calls_within(whole.phases)) {
  for (const PhaseStats& phase : whole.phases) whole_ns_ += phase.total_ns;
  list(shown.phases, 0);
}

std::string_view Outline::mask(std::string_view name) const noexcept { return hides(name) ? masked_name : name; }

void Outline::list(const std::vector<PhaseStats>& phases, std::size_t depth) {
  for (const PhaseStats& phase : phases) {
    const bool hidden = hides(phase.name);
    rows_.push_back({&phase, depth, hidden});
    list(phase.children, depth + 1);
    if (!hidden) continue;
    ++hidden_phases_;
    if (rows_.back().phase == &phase) rows_.pop_back();
  }
}

}  // namespace observatory::detail
