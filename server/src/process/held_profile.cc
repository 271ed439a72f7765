#include "process/held_profile.h"

#include <algorithm>
#include <string>

namespace observatory::server_detail {

HeldProfile::HeldProfile(const detail::ProfileWords& asked) : hold_{asked.named} {
  const Profiling linked = detail::linked_profiling();
  // Whoever asks for all expects functions at least.
  hold_.switches.functions = hold_.switches.functions || asked.all;
  if (asked.all) detail::add_switches(hold_.switches, linked);
  // Asking the core for these would leave a problem in the program, which has done nothing wrong.
  for (const detail::ProfileSwitch& row : detail::profile_switches) {
    if (!(hold_.switches.*row.member) || linked.*row.member) continue;
    hold_.switches.*row.member = false;
    const detail::Refusal refusal = detail::refusal_without_library(row);
    advice_.push_back(refusal.cause + ". " + refusal.remedy);
  }
  detail::hold_profiling(hold_);
}

void HeldProfile::explain(Snapshot& earlier, Snapshot& later) const {
  constexpr const char* kind = "profiling_declined";
  const auto is_refusal = [](const Problem& problem) { return problem.kind == kind; };
  // The core declines a switch at the hold, which is before the window.
  std::erase_if(earlier.problems, is_refusal);
  for (const std::string& message : advice_) {
    if (std::ranges::count(later.problems, message, &Problem::message) == 0) {
      later.problems.push_back({kind, 1, message});
    }
  }
}

}  // namespace observatory::server_detail
