#include "prometheus/process_families.h"

#include <optional>
#include <string>
#include <string_view>

#include "platform/process_facts.h"

namespace observatory::server_detail {

void add_process_families(Batches& out, const NameClaims& claims) {
  const auto add = [&](std::string_view name, const char* help, std::optional<double> value) {
    if (!value || claims.is_taken(name)) return;
    out.start(std::string(name), help, name.ends_with("_total") ? ExportedType::counter : ExportedType::gauge);
    out.add({}, *value);
  };
  const ProcessFigures now = read_process_figures();
  add("process_cpu_seconds_total", "CPU time of all threads, user and system.", now.cpu_seconds);
  add("process_resident_memory_bytes", "Memory held in RAM.", now.resident_bytes);
  add("process_virtual_memory_bytes", "Address space in use.", now.virtual_bytes);
  add("process_virtual_memory_max_bytes", "The limit on address space.", now.max_virtual_bytes);
  add("process_open_fds", "Open file descriptors.", now.open_descriptors);
  add("process_max_fds", "The limit on open file descriptors.", now.max_descriptors);
  add("process_threads", "Threads in the process.", now.threads);
  add("process_start_time_seconds", "When the process started, in Unix time.", now.started_unix_seconds);
}

}  // namespace observatory::server_detail
