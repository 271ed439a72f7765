#include "runtime/report_path.h"

#include <algorithm>
#include <optional>

#include "format/format_names.h"
#include "recorder/registry/copy_number.h"

namespace observatory::detail {
namespace {

std::optional<std::string> value_of_placeholder(char letter, const ProcessInfo& process) {
  if (letter == '%') return "%";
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
  bool is_per_process = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool may_expand = pattern[i] == '%' && i + 1 < pattern.size();
    if (const auto value = may_expand ? value_of_placeholder(pattern[i + 1], process) : std::nullopt) {
      path += *value;
      is_per_process = pattern[++i] == 'p' || is_per_process;
    } else {
      path += pattern[i];
    }
  }
  const std::string_view extension = extension_of(pattern);
  if (extension == "html" || extension == "pprof") return {path + ".json", Format::json, is_per_process, path};
  return {path, format_named(extension), is_per_process};
}

std::string with_number(std::string path, unsigned number) {
  if (number == 1) return path;
  const std::size_t extension = extension_of(path).size();
  return path.insert(path.size() - (extension == 0 ? 0 : extension + 1), '.' + std::to_string(number));
}

std::string with_copy_number(const std::string& pattern) {
  const bool is_stream = pattern == "-" || pattern.starts_with("/dev/") || pattern.starts_with("/proc/");
  return with_number(pattern, is_stream ? 1 : copy_number + 1);
}

}  // namespace observatory::detail
