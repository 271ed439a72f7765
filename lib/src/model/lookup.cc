// In C++17, since lib/stub builds it too.
#include <observatory/snapshot.h>

#include <algorithm>

namespace observatory {

const PhaseStats* Snapshot::find_phase(std::initializer_list<std::string_view> path) const& noexcept {
  const PhaseStats* phase = nullptr;
  for (const std::string_view name : path) {
    const std::vector<PhaseStats>& siblings = phase == nullptr ? phases : phase->children;
    const auto found =
        std::find_if(siblings.begin(), siblings.end(), [&](const PhaseStats& each) { return each.name == name; });
    if (found == siblings.end()) return nullptr;
    phase = &*found;
  }
  return phase;
}

const Metric* Snapshot::find_metric(std::string_view name) const& noexcept {
  const auto found =
      std::find_if(metrics.begin(), metrics.end(), [&](const Metric& each) { return each.name == name; });
  return found == metrics.end() ? nullptr : &*found;
}

}  // namespace observatory
