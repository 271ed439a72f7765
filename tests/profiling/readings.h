#pragma once

#include <gmock/gmock.h>
#include <observatory/observatory.h>

#include <string>

namespace observatory {

inline PhaseStats phase_at(std::initializer_list<std::string_view> path, const Snapshot& from = snapshot()) {
  const PhaseStats* phase = from.find_phase(path);
  return phase == nullptr ? PhaseStats{} : *phase;
}

inline double in_ms(std::uint64_t ns) { return static_cast<double>(ns) / 1e6; }

inline std::string declined() {
  std::string messages;
  for (const Problem& problem : snapshot().problems) {
    if (problem.kind == "profiling_declined") messages += problem.message;
  }
  return messages;
}

}  // namespace observatory
