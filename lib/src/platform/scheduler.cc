#include "platform/scheduler.h"

#include <dirent.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <memory>
#include <span>
#include <string_view>

#include "platform/kernel_file.h"

namespace observatory::detail {
namespace {

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label, int base = 10) noexcept {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  std::uint64_t number = 0;
  if (std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number, base).ec != std::errc{}) {
    return std::nullopt;
  }
  return number;
}

}  // namespace

std::string_view read_task_file(std::uint64_t thread, std::string_view name, std::span<char> buffer) noexcept {
  constexpr std::string_view folder = "/proc/self/task/";
  constexpr std::size_t most_digits = 20;
  std::array<char, 64> path{};
  char* next = path.data() + folder.copy(path.data(), folder.size());
  next = std::to_chars(next, next + most_digits, thread).ptr;
  name.copy(next, name.size());
  return read_kernel_file(path.data(), buffer);
}

std::optional<std::int64_t> read_run_delay_ns(std::uint64_t thread) noexcept {
  std::array<char, 64> buffer;
  return number_after(read_task_file(thread, "/schedstat", buffer), " ");
}

std::optional<ThreadStatus> read_thread_status(std::uint64_t thread) noexcept {
  std::array<char, 4096> buffer;
  const std::string_view text = read_task_file(thread, "/status", buffer);
  const std::optional<std::uint64_t> sleeps = number_after(text, "\nvoluntary_ctxt_switches:\t");
  if (!sleeps) return std::nullopt;
  return ThreadStatus{text.find("\nState:\tR") != std::string_view::npos, *sleeps,
                      number_after(text, "\nSigBlk:\t", 16).value_or(0),
                      number_after(text, "\nSeccomp:\t").value_or(0) != 0};
}

bool waits_for_a_signal(std::uint64_t thread) noexcept {
  std::array<char, 16> buffer;
  return number_after(read_task_file(thread, "/syscall", buffer), "") == SYS_rt_sigtimedwait;
}

std::vector<std::uint64_t> list_thread_ids() {
  std::vector<std::uint64_t> threads;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/task"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (const std::optional<std::uint64_t> thread = number_after(entry->d_name, "")) threads.push_back(*thread);
  }
  return threads;
}

std::string_view read_thread_name(std::uint64_t thread, std::span<char> buffer) noexcept {
  const std::string_view text = read_task_file(thread, "/comm", buffer);
  return text.substr(0, text.find('\n'));
}

// Signal zero only asks whether the thread is there.
bool is_thread_gone(ProcessId process, std::uint64_t thread) noexcept {
  return syscall(SYS_tgkill, process, thread, 0) != 0 && errno == ESRCH;
}

}  // namespace observatory::detail
