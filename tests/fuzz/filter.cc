#include "model/filter.h"

#include <string>
#include <vector>

#include "targets.h"
#include "text/ascii.h"

namespace fuzz {
namespace {

/// The textbook table: reached[n] says whether the pattern so far matches the first n bytes.
bool model_matches(std::string_view name, std::string pattern) {
  if (pattern.find('*') == std::string::npos) pattern = '*' + pattern + '*';
  std::vector<int> reached(name.size() + 1);
  reached[0] = 1;
  for (const char c : pattern) {
    if (c == '*') {
      for (std::size_t n = 1; n <= name.size(); ++n) reached[n] |= reached[n - 1];
    } else {
      for (std::size_t n = name.size(); n > 0; --n) reached[n] = name[n - 1] == c ? reached[n - 1] : 0;
      reached[0] = 0;
    }
  }
  return reached.back() != 0;
}

}  // namespace

void filter(std::string_view input) {
  using observatory::server_detail::ascii::take_until;
  const std::string pattern(take_until(input, '\n').substr(0, 24));
  const std::string parent(take_until(input, '\n').substr(0, 24));
  const std::string child(input.substr(0, 24));
  observatory::Snapshot all;
  all.phases.push_back({.name = parent, .children = {{.name = child}}});
  all.metrics.push_back({.name = child});

  const observatory::Snapshot kept = observatory::detail::keep_matching(all, pattern);
  const bool child_matches = model_matches(child, pattern);
  require(kept.metrics.empty() != child_matches, "a metric stays if it matches");
  require(kept.phases.empty() != (child_matches || model_matches(parent, pattern)), "a match keeps its ancestors");
  require(kept.phases.empty() || kept.phases[0].children.size() == 1, "a match keeps its descendants");
}

}  // namespace fuzz
