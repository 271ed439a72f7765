// What each format is called, on a command line and as a file's extension.
#pragma once

#include <observatory/report.h>

#include <array>
#include <string_view>

namespace observatory::detail {

struct FormatName {
  std::string_view name;
  Format format;
};

inline constexpr auto format_names = std::to_array<FormatName>({
    {"tree", Format::tree},
    {"flat", Format::flat},
    {"pipeline", Format::pipeline},
    {"nvp", Format::nvp},
    {"folded", Format::folded},
    {"json", Format::json},
    {"trace", Format::trace},
});

/// Without its dot. Empty if there is none.
constexpr std::string_view extension_of(std::string_view path) noexcept {
  const std::size_t last = path.find_last_of("./");
  return last != std::string_view::npos && path[last] == '.' ? path.substr(last + 1) : std::string_view();
}

/// The tree, for a name that no format has.
constexpr Format format_named(std::string_view name) noexcept {
  for (const FormatName& row : format_names) {
    if (row.name == name) return row.format;
  }
  return Format::tree;
}

/// Whether report() ran out of memory. Only two formats have nothing to say about an empty snapshot.
constexpr bool is_failed_report(std::string_view text, Format format) noexcept {
  return text.empty() && format != Format::nvp && format != Format::folded;
}

}  // namespace observatory::detail
