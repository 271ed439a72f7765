#include "platform/process_facts.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>

#include "platform/quiet_thread.h"

namespace observatory::server_detail {
namespace {

/// The fields of /proc/self/stat, numbered as in proc(5).
enum StatField { threads_field = 20, start_ticks_field = 22, virtual_bytes_field = 23, resident_pages_field = 24 };

/// Empty if it cannot be opened, as when descriptors have run out.
std::string read_proc_file(const char* path) {
  std::string text;
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  const auto close_file = [](const int* open) { ::close(*open); };
  const std::unique_ptr<const int, decltype(close_file)> closer(&file, close_file);
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(file, block.data(), block.size())) > 0;) {
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  return text;
}

std::optional<double> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return static_cast<double>(number);
}

std::optional<double> stat_field(std::string_view stat, StatField number, double scale = 1) {
  // The second field, the command, may hold spaces and brackets.
  std::size_t at = stat.rfind(')');
  for (int field = 2; field < number && at != std::string_view::npos; ++field) at = stat.find(' ', at + 1);
  if (at == std::string_view::npos) return std::nullopt;
  const std::optional<double> value = leading_number(stat.substr(at + 1));
  return value ? std::optional(*value * scale) : std::nullopt;
}

/// Read once: the kernel's figure moves when the wall clock is set, which would look like a restart.
std::optional<double> boot_time_seconds() {
  static constinit std::atomic<double> known{0};
  if (known.load(std::memory_order_relaxed) == 0) {
    constexpr std::string_view key = "\nbtime ";
    const std::string stat = read_proc_file("/proc/stat");
    const std::size_t at = stat.find(key);
    if (at == std::string::npos) return std::nullopt;
    known.store(leading_number(std::string_view(stat).substr(at + key.size())).value_or(0), std::memory_order_relaxed);
  }
  return known.load(std::memory_order_relaxed);
}

std::optional<double> start_time_seconds(std::string_view stat) {
  const std::optional<double> boot = boot_time_seconds();
  const std::optional<double> ticks = stat_field(stat, start_ticks_field);
  if (!boot || !ticks) return std::nullopt;
  return *boot + *ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

std::optional<double> process_cpu_seconds() {
  timespec time{};
  if (::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) != 0) return std::nullopt;
  return static_cast<double>(std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec) / 1e9;
}

std::optional<double> open_descriptor_count() {
  DIR* folder = ::opendir("/proc/self/fd");
  if (folder == nullptr) return std::nullopt;
  double count = -1;  // The listing's own descriptor is in it.
  while (const dirent* entry = ::readdir(folder)) count += entry->d_name[0] == '.' ? 0 : 1;
  ::closedir(folder);
  return count;
}

std::optional<double> soft_limit_of(int resource) {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

int process_id() noexcept { return ::getpid(); }

const char* environment_variable(const char* name) noexcept { return ::secure_getenv(name); }

ProcessFigures read_process_figures() {
  const std::string stat = read_proc_file("/proc/self/stat");
  return {.cpu_seconds = process_cpu_seconds(),
          .resident_bytes = stat_field(stat, resident_pages_field, static_cast<double>(::sysconf(_SC_PAGESIZE))),
          .virtual_bytes = stat_field(stat, virtual_bytes_field),
          .max_virtual_bytes = soft_limit_of(RLIMIT_AS),
          .open_descriptors = open_descriptor_count(),
          .max_descriptors = soft_limit_of(RLIMIT_NOFILE),
          .threads = stat_field(stat, threads_field),
          .started_unix_seconds = start_time_seconds(stat)};
}

bool have_host_threads_ended() {
  // This link goes with the main thread, and looking at it takes no descriptor.
  if (struct stat root{}; ::stat("/proc/self/root", &root) == 0) return false;
  const detail::QuietThreadCount own = detail::quiet_thread_count();
  const std::string status = read_proc_file("/proc/self/stat");
  // The main thread is counted until the process ends, as a zombie.
  return status.substr(status.rfind(')') + 1).starts_with(" Z") &&
         stat_field(status, threads_field) == own.running + 1 && detail::quiet_thread_count() == own;
}

void keeping_sigpipe(const std::function<void()>& body) {
  struct sigaction before {};
  ::sigaction(SIGPIPE, nullptr, &before);
  const auto restore = [](const struct sigaction* action) { ::sigaction(SIGPIPE, action, nullptr); };
  const std::unique_ptr<struct sigaction, decltype(restore)> restorer(&before, restore);
  body();
}

}  // namespace observatory::server_detail
