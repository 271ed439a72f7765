#include "recorder/describe.h"

#include <sys/utsname.h>

#include <cerrno>
#include <cmath>
#include <optional>

#include "base/locks.h"
#include "base/utf8.h"
#include "recorder/clock/wall_clock.h"
#include "collect/calibration.h"
#include "platform/process_copy.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

double in_tenths(double ns) noexcept { return std::round(10 * ns) / 10; }

// Guarded by the registry's lock.
constinit std::optional<CleanText> stored_label;

std::string current_label() {
  std::unique_lock lock(locks->registry);
  const std::optional<CleanText> label = stored_label;
  lock.unlock();
  return label ? std::string(label->view()) : "";
}

std::string host_name() {
  utsname system{};
  return uname(&system) == 0 ? std::string(CleanText(system.nodename).view()) : "";
}

}  // namespace

void set_process_label(std::string_view label) noexcept {
  const std::optional<CleanText> clean = label.empty() ? std::nullopt : std::optional(CleanText::name(label));
  const std::lock_guard lock(locks->registry);
  stored_label = clean;
}

void describe_process(Snapshot& snapshot) {
  const char* name = program_invocation_short_name;
  const std::int64_t started_ns = process_state.started_unix_ns;
  snapshot.process = {std::string(CleanText::name(name == nullptr ? "" : name).view()),
                      process_id(),
                      started_ns / 1'000'000,
                      host_name(),
                      current_label(),
                      static_cast<std::uint64_t>(started_ns % 1'000'000)};
  const Clock clock = effective_clock();
  if (clock == Clock::cpu || clock == Clock::sampled) {
    snapshot.clock = clock == Clock::cpu ? "cpu" : "sampled";
  } else {
    snapshot.clock = wall_clock_name();
  }
  snapshot.taken_unix_ms = unix_ms();
  snapshot.phase_cost_ns = in_tenths(phase_price().total_ns);
}

void describe_run(Snapshot& snapshot, Name& name) {
  describe_process(snapshot);
  snapshot.phase_cost_ns = in_tenths(phase_price().total_ns + price_of(RecordKind::captured_call, name).total_ns +
                                     price_of(RecordKind::replayed_call, name).total_ns);
}

}  // namespace observatory::detail
