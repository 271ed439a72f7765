// Writing from inside a host that must not be harmed by a full disk or a closed pipe.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace observatory::detail {

inline constexpr int standard_error = 2;

/// Writes all of `text` and raises no signal. Zero, or the errno of the failure.
int write_quietly(int descriptor, std::string_view text) noexcept;

/// Replaces the file at the absolute `path` in one step, so that a reader sees the old text or all of the new.
/// Its mode and owner stay, as does a symbolic link to it. A device or a pipe is written to instead.
/// Zero, or the errno of the failure.
int replace_file(const std::string& path, std::string_view text);

/// The same, for a file that only this process writes and that only its user may read.
int replace_private_file(const std::string& path, std::string_view text);

/// Whether it leads to whatever a descriptor is open on, such as the host's own log, which must not be replaced.
bool names_a_descriptor(const std::string& path);

struct FileIdentity {
  bool operator==(const FileIdentity& other) const noexcept = default;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  bool is_device = false;  ///< A terminal, or /dev/null.
};

/// Nothing if there is no such file.
std::optional<FileIdentity> identify_file(const char* path) noexcept;
std::optional<FileIdentity> identify_file(int descriptor) noexcept;

}  // namespace observatory::detail
