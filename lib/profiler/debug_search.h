// Where a module's debug information may be, if it has been moved to another file. Threads: any.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace observatory::detail {

inline constexpr const char* system_debug_folder = "/usr/lib/debug";

/// What .gnu_debuglink says.
struct DebugLink {
  std::string name;
  std::uint32_t checksum = 0;
};

/// Where Debian and others install what they strip from a file.
std::string debug_path_of(std::string_view build_id);

/// The files of that name beside `module`, in .debug there, and in the system's folder. With a checksum, only those
/// that have it.
std::vector<std::string> find_linked_files(const std::string& module, const DebugLink& link);

/// `name`, which may be relative to the folder that `file` really is in.
std::string path_beside(const std::string& file, const char* name);

}  // namespace observatory::detail
