#include "prometheus/process_families.h"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "process/proc_file.h"

namespace observatory::server_detail {
namespace {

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
  const std::optional<double> ticks = stat_field(stat, 22);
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

void add_process_families(Batches& out, const NameClaims& claims) {
  const auto add = [&](std::string_view name, const char* help, std::optional<double> value) {
    if (!value || claims.is_taken(name)) return;
    out.start(std::string(name), help, name.ends_with("_total") ? ExportedType::counter : ExportedType::gauge);
    out.add({}, *value);
  };
  const std::string stat = read_proc_file("/proc/self/stat");
  add("process_cpu_seconds_total", "CPU time of all threads, user and system.", process_cpu_seconds());
  add("process_resident_memory_bytes", "Memory held in RAM.",
      stat_field(stat, 24, static_cast<double>(::sysconf(_SC_PAGESIZE))));
  add("process_virtual_memory_bytes", "Address space in use.", stat_field(stat, 23));
  add("process_virtual_memory_max_bytes", "The limit on address space.", soft_limit_of(RLIMIT_AS));
  add("process_open_fds", "Open file descriptors.", open_descriptor_count());
  add("process_max_fds", "The limit on open file descriptors.", soft_limit_of(RLIMIT_NOFILE));
  add("process_threads", "Threads in the process.", stat_field(stat, 20));
  add("process_start_time_seconds", "When the process started, in Unix time.", start_time_seconds(stat));
}

}  // namespace observatory::server_detail
