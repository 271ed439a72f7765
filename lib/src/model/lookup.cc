#include <observatory/snapshot.h>

#include <algorithm>

namespace observatory {

const PhaseStats* Snapshot::find_phase(std::initializer_list<std::string_view> path) const& noexcept {
  const PhaseStats* phase = nullptr;
  for (const std::string_view name : path) {
    const std::vector<PhaseStats>& siblings = phase == nullptr ? phases : phase->children;
    const auto found = std::ranges::find(siblings, name, &PhaseStats::name);
    if (found == siblings.end()) return nullptr;
    phase = &*found;
  }
  return phase;
}

const Metric* Snapshot::find_metric(std::string_view name) const& noexcept {
  const auto found = std::ranges::find(metrics, name, &Metric::name);
  return found == metrics.end() ? nullptr : &*found;
}

}  // namespace observatory
