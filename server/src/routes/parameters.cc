#include "routes/parameters.h"

#include <algorithm>
#include <cmath>

#include "http/http_error.h"
#include "pprof/profile.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr double max_window_seconds = 300;
constexpr std::size_t max_filter_bytes = 256;
constexpr std::size_t max_trend_ids = 256;

[[noreturn]] void refuse_value(std::string_view name, std::string_view value, const char* wanted) {
  throw HttpError(400,
                  "Parameter " + ascii::quoted(name) + " must be " + wanted + ", not " + ascii::quoted(value) + '.');
}

[[noreturn]] void refuse_name(std::string_view name, std::span<const std::string_view> accepted) {
  std::string names;
  for (const std::string_view known : accepted) names.append(names.empty() ? "" : ", ").append(known);
  throw HttpError(400, "Parameter " + ascii::quoted(name) + " is unknown here. This route takes " + names + '.');
}

std::chrono::nanoseconds window_parameter(std::string_view value) {
  const double seconds = ascii::decimal(value).value_or(0);
  const bool in_range = seconds > 0 && seconds <= max_window_seconds;
  if (!in_range) refuse_value("seconds", value, "a number above 0 and up to 300");
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

std::uint64_t last_parameter(std::string_view value) {
  const double ns = std::ceil(ascii::decimal(value).value_or(0) * 1e9);
  const bool in_range = ns > 0;
  if (!in_range) refuse_value("last", value, "a number of seconds above 0");
  return ns < 0x1p64 ? static_cast<std::uint64_t>(ns) : UINT64_MAX;
}

Format format_parameter(std::string_view value) {
  if (value == "tree") return Format::tree;
  if (value == "flat") return Format::flat;
  if (value == "pipeline") return Format::pipeline;
  if (value == "nvp") return Format::nvp;
  if (value == "folded") return Format::folded;
  refuse_value("format", value, "tree, flat, pipeline, nvp or folded");
}

std::string type_parameter(std::string_view value) {
  if (!is_sample_type(value)) refuse_value("type", value, "time, calls, alloc_space or wait");
  return std::string(value);
}

detail::ProfileWords profile_parameter(std::string_view value) {
  const detail::ProfileWords words = detail::parse_profile_words(value);
  const auto is_named = [&](const detail::ProfileSwitch& row) { return words.named.*row.member; };
  if (!words.unknown.empty() || !(words.all || std::ranges::any_of(detail::profile_switches, is_named))) {
    refuse_value("profile", value, detail::known_profile_words().c_str());
  }
  return words;
}

bool flag_parameter(std::string_view name, std::string_view value) {
  if (value != "0" && value != "1") refuse_value(name, value, "0 or 1");
  return value == "1";
}

std::string_view value_or_empty(const Query& query, const char* name) {
  const auto given = query.find(name);
  return given == query.end() ? std::string_view() : given->second;
}

}  // namespace

Parameters parse_parameters(const Query& query, std::span<const std::string_view> accepted) {
  Parameters parameters;
  for (const auto& [name, value] : query) {
    if (name == "_") continue;  // What clients add to get past a cache.
    if (std::find(accepted.begin(), accepted.end(), name) == accepted.end()) refuse_name(name, accepted);
    if (name == "seconds") {
      parameters.window = window_parameter(value);
    } else if (name == "filter") {
      if (value.size() > max_filter_bytes) refuse_value(name, value, "at most 256 bytes");
      parameters.filter = value;
    } else if (name == "thread") {
      parameters.thread = ascii::number<std::uint64_t>(value);
      if (!parameters.thread) refuse_value(name, value, "a thread's id from /stats.json");
    } else if (name == "format") {
      parameters.format = format_parameter(value);
    } else if (name == "since_start") {
      parameters.since_start = flag_parameter(name, value);
    } else if (name == "hidden") {
      parameters.hidden = flag_parameter(name, value);
    } else if (name == "trace") {
      parameters.trace = flag_parameter(name, value);
    } else if (name == "functions") {
      parameters.functions = flag_parameter(name, value);
    } else if (name == "type") {
      parameters.sample_type = type_parameter(value);
    } else if (name == "last") {
      parameters.last_ns = last_parameter(value);
    } else if (name == "profile") {
      parameters.profile = profile_parameter(value);
    }
  }
  if (parameters.profile && parameters.window.count() == 0) {
    throw HttpError(400, R"(Parameter "profile" needs "seconds", to say for how long.)");
  }
  return parameters;
}

std::uint64_t milliseconds_parameter(const Query& query, const char* name) {
  const std::string_view value = value_or_empty(query, name);
  const auto ms = ascii::number<std::uint64_t>(value);
  if (!ms) refuse_value(name, value, "a whole number of milliseconds");
  return *ms;
}

std::vector<std::uint64_t> ids_parameter(const Query& query) {
  const std::string_view value = value_or_empty(query, "ids");
  std::vector<std::uint64_t> ids;
  for (std::string_view rest = value; ids.empty() || !rest.empty();) {
    const auto id = ascii::number<std::uint64_t>(ascii::take_until(rest, '-'), 16);
    if (!id || ids.size() == max_trend_ids) refuse_value("ids", value, R"(up to 256 hexadecimal ids, joined by "-")");
    ids.push_back(*id);
  }
  return ids;
}

}  // namespace observatory::server_detail
