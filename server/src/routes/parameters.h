// What the query of a /stats.* route or of the history asks for.
#pragma once

#include <observatory/report.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "http/target.h"
#include "model/profile_words.h"

namespace observatory::server_detail {

struct Parameters {
  std::chrono::nanoseconds window{0};  ///< From `seconds`. Zero for none.
  std::string filter{};
  std::optional<std::uint64_t> thread{};
  Format format = Format::tree;
  bool since_start = false;
  bool hidden = false;
  bool trace = false;
  bool functions = false;
  std::string sample_type{};               ///< From `type`. Empty for all.
  std::optional<std::uint64_t> last_ns{};  ///< From `last`.
  std::optional<detail::ProfileWords> profile{};
};

/// Throws an HttpError that names the parameter, for a bad value or a name that is not among `accepted`.
Parameters parse_parameters(const Query& query, std::span<const std::string_view> accepted);

/// The history's. Each throws an HttpError for a bad value, and takes one that is absent as empty.
std::uint64_t milliseconds_parameter(const Query& query, const char* name);
std::vector<std::uint64_t> ids_parameter(const Query& query);

}  // namespace observatory::server_detail
