#include "platform/this_process.h"

#include <pthread.h>
#include <sys/utsname.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>

#include "platform/cancellation_guard.h"
#include "platform/clocks.h"
#include "platform/kernel_file.h"

namespace observatory::detail {
namespace {

constinit ProcessId original_id = 0;
constinit std::uint64_t original_cpu_ns = 0;

std::string_view view_of_text(const char* text) noexcept { return text == nullptr ? "" : text; }

constinit std::array<char, 256> name_at_load{};

/// The C library's name lies in argv[0], over which servers such as nginx write their title.
[[gnu::constructor(101)]] void remember_program_name() noexcept {
  view_of_text(program_invocation_short_name).copy(name_at_load.data(), name_at_load.size() - 1);
}

}  // namespace

ProcessId process_id() noexcept { return original_id != 0 ? original_id : getpid(); }
ProcessId parent_process_id() noexcept { return getppid(); }
ProcessId session_id() noexcept { return getsid(0); }

std::uint64_t process_cpu_ns() noexcept {
  if (original_id != 0) return original_cpu_ns;
  return static_cast<std::uint64_t>(read_cpu_ns(CpuClock{CLOCK_PROCESS_CPUTIME_ID}).value_or(0));
}

void stand_in_for_process(ProcessId id, std::uint64_t cpu_ns) noexcept {
  original_id = id;
  original_cpu_ns = cpu_ns;
}

std::string_view program_name() noexcept {
  return view_of_text(name_at_load[0] != 0 ? name_at_load.data() : program_invocation_short_name);
}

std::string host_name() {
  utsname system{};
  return uname(&system) == 0 ? system.nodename : "";
}

std::string current_folder() {
  const std::unique_ptr<char, void (*)(void*)> folder(::getcwd(nullptr, 0), std::free);
  return std::string(view_of_text(folder.get()));
}

std::string command_line() {
  const CancellationGuard cancellation_guard;
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen("/proc/self/cmdline", "re"), close);
  std::string line;
  for (int byte = 0; file && (byte = std::fgetc(file.get())) != EOF;) line += byte == 0 ? ' ' : static_cast<char>(byte);
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

std::string_view environment_variable(const char* name) noexcept { return view_of_text(secure_getenv(name)); }

std::optional<bool> has_main_thread_exited() noexcept {
  std::array<char, 64> buffer{};
  const std::string_view status = read_kernel_line("/proc/self/stat", buffer);
  if (status.empty()) return std::nullopt;
  return status.substr(status.rfind(')') + 1).starts_with(" Z");
}

bool has_never_had_threads() noexcept {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

bool call_at_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

}  // namespace observatory::detail
