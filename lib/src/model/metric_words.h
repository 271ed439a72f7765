// A metric's type and unit as dumps and messages spell them.
#pragma once

#include <observatory/snapshot.h>

#include <string_view>

namespace observatory::detail {

constexpr std::string_view word_for(MetricType type) noexcept {
  if (type == MetricType::counter) return "counter";
  return type == MetricType::gauge ? "gauge" : "histogram";
}

constexpr std::string_view word_for(Unit unit) noexcept {
  if (unit == Unit::bytes) return "bytes";
  return unit == Unit::seconds ? "seconds" : "";
}

}  // namespace observatory::detail
