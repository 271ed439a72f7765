// Turns any bytes into names and texts that Prometheus accepts.
#pragma once

#include <observatory/snapshot.h>

#include <string>
#include <string_view>

namespace observatory::server_detail {

/// Letters, digits and `_`, not starting with a digit. Each other character becomes one `_`.
std::string sanitize_name(std::string_view name);

/// As sanitize_name(), without the leading `__` that Prometheus keeps for itself.
std::string sanitize_label_name(std::string_view name);

/// As sanitize_name(), but colons stay: a host's metric keeps the name that it has elsewhere.
std::string sanitize_metric_name(std::string_view name);

/// The name of a program's metric, with the prefix, its unit and, for a counter, `_total`.
std::string exported_name(const Metric& metric, std::string_view prefix);

/// A HELP line's text, escaped, since prometheus-cpp's serializer escapes none. `name` stands in for a blank one.
std::string help_line(std::string_view help, std::string_view name);

/// A phase's name as one step of a `path` label.
void append_path_step(std::string& path, std::string_view name);

}  // namespace observatory::server_detail
