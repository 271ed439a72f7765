// Writing from inside a host that must not be harmed by a full disk or a closed pipe.
#pragma once

#include <string>
#include <string_view>

namespace observatory::detail {

/// Writes all of `text` and raises no signal. Zero, or the errno of the failure.
int write_quietly(int descriptor, std::string_view text) noexcept;

/// Replaces the file at the absolute `path` in one step, so that a reader sees the old text or all of the new.
/// A device or a pipe is written to instead. Zero, or the errno of the failure.
int replace_file(const std::string& path, std::string_view text);

}  // namespace observatory::detail
