#include "runtime/report_path.h"

#include <algorithm>
#include <optional>

#include "format/format_names.h"
#include "registry/copy_number.h"

namespace observatory::detail {
namespace {

std::optional<std::string> value_of_placeholder(char letter, const ProcessInfo& process) {
  if (letter == 'p') return std::to_string(process.pid);
  if (letter == 't') return std::to_string(process.started_unix_ms);
  if (letter != 'h' && letter != 'n') return std::nullopt;
  // Whoever starts a program chooses its name, which must not lead to another folder.
  std::string name = letter == 'h' ? process.host : process.name;
  std::ranges::replace(name, '/', '_');
  if (name.starts_with('.')) name[0] = '_';
  return name;
}

}  // namespace

ReportPath resolve_report_path(std::string_view pattern, const ProcessInfo& process) {
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool may_expand = pattern[i] == '%' && i + 1 < pattern.size();
    if (const auto value = may_expand ? value_of_placeholder(pattern[i + 1], process) : std::nullopt) {
      path += *value;
      ++i;
    } else {
      path += pattern[i];
    }
  }
  const std::string_view extension = extension_of(pattern);
  if (extension == "html" || extension == "pprof") return {path + ".json", Format::json, path};
  return {path, format_named(extension)};
}

std::string with_copy_number(std::string pattern) {
  if (copy_number == 0 || pattern == "-" || pattern.starts_with("/dev/") || pattern.starts_with("/proc/")) {
    return pattern;
  }
  const std::size_t extension = extension_of(pattern).size();
  return pattern.insert(pattern.size() - (extension == 0 ? 0 : extension + 1), '.' + std::to_string(copy_number + 1));
}

}  // namespace observatory::detail
