#include "model/waits.h"

#include <algorithm>

#include "model/functions.h"

namespace observatory::detail {
namespace {

auto same_wait_as(const WaitStats& wait) noexcept {
  return [&wait](const WaitStats& other) { return other.kind == wait.kind && other.on == wait.on; };
}

}  // namespace

void add_waits(Waits& sum, const Waits& more) {
  for (const WaitStats& wait : more) {
    auto same = std::ranges::find_if(sum, same_wait_as(wait));
    if (same == sum.end()) same = sum.insert(same, {wait.kind, wait.on});
    same->blocked_ns += wait.blocked_ns;
    add_functions(same->functions, wait.functions);
  }
}

void subtract_waits(Waits& later, const Waits& earlier) {
  for (WaitStats& wait : later) {
    const auto before = std::ranges::find_if(earlier, same_wait_as(wait));
    if (before == earlier.end()) continue;
    wait.blocked_ns -= std::min(wait.blocked_ns, before->blocked_ns);
    subtract_functions(wait.functions, before->functions);
  }
  std::erase_if(later, [](const WaitStats& wait) { return wait.blocked_ns == 0; });
}

}  // namespace observatory::detail
