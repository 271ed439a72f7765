// What the system says of this process. Threads: any.
#pragma once

#include <observatory/detail/config.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace observatory::detail {

using ProcessId = std::int32_t;

ProcessId process_id() noexcept;
ProcessId parent_process_id() noexcept;
ProcessId session_id() noexcept;
std::uint64_t process_cpu_ns() noexcept;

/// Has process_id() and process_cpu_ns() answer for the process that this one is a copy of.
void stand_in_for_process(ProcessId id, std::uint64_t cpu_ns) noexcept;

// Each of these is empty if it is unknown.
OBS_DETAIL_API std::string_view program_name() noexcept;
std::string host_name();
std::string current_folder();
/// With spaces between the arguments.
std::string command_line();

/// Empty if unset, and in a set-uid program, whose caller could otherwise have it overwrite any file.
std::string_view environment_variable(const char* name) noexcept;

/// Nothing if /proc cannot be read.
std::optional<bool> has_main_thread_exited() noexcept;

/// Whether this program has started no thread. False where the C library does not tell.
bool has_never_had_threads() noexcept;

/// Has each fork() call these, and says whether it will.
bool call_at_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;

}  // namespace observatory::detail
