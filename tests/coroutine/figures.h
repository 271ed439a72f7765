#pragma once

#include <observatory/observatory.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace coroutine_test {

/// A path's figures now, in microseconds, as one text to compare.
inline std::string figures(std::initializer_list<std::string_view> path) {
  const observatory::Snapshot now = observatory::snapshot();
  const observatory::PhaseStats* phase = now.find_phase(path);
  if (phase == nullptr) return "absent";
  const auto us = [](std::uint64_t ns) {
    return ns % 1000 == 0 ? std::to_string(ns / 1000) : std::to_string(ns) + "ns";
  };
  return "calls " + std::to_string(phase->calls) + " self " + us(phase->self_ns) + " total " + us(phase->total_ns) +
         " wait " + us(phase->wait_ns) + " duration " + us(phase->duration ? phase->duration->sum_ns : 0);
}

inline std::string problem_messages() {
  std::string messages;
  for (const observatory::Problem& problem : observatory::snapshot().problems) messages += problem.message + '\n';
  return messages;
}

}  // namespace coroutine_test
