#include "recorder/describe.h"

#include <cerrno>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "base/locks.h"
#include "base/utf8.h"
#include "recorder/black_box.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/clock_cost.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

// Guarded by the registry's lock.
constinit std::optional<CleanText> stored_label;

std::string current_label() {
  std::unique_lock lock(locks->registry);
  const std::optional<CleanText> label = stored_label;
  lock.unlock();
  return label ? std::string(label->view()) : "";
}

}  // namespace

void set_process_label(std::string_view label) noexcept {
  const std::optional<CleanText> clean = label.empty() ? std::nullopt : std::optional(CleanText::name(label));
  const std::lock_guard lock(locks->registry);
  stored_label = clean;
}

std::string_view process_label() noexcept { return stored_label ? stored_label->view() : ""; }

std::string_view clock_name() noexcept {
  const Clock clock = effective_clock();
  if (clock == Clock::cpu || clock == Clock::sampled) return clock == Clock::cpu ? "cpu" : "sampled";
  return wall_clock_name();
}

void describe_process(Snapshot& snapshot) {
  check_black_box();
  const std::int64_t started_ns = process_state.started_unix_ns;
  snapshot.process = {std::string(CleanText::name(program_name()).view()),
                      process_id(),
                      started_ns / 1'000'000,
                      std::string(CleanText(host_name()).view()),
                      current_label(),
                      static_cast<std::uint64_t>(started_ns % 1'000'000)};
  snapshot.process.ended = Ended::running;
  snapshot.clock = clock_name();
  snapshot.taken_unix_ms = unix_ms();
  snapshot.phase_cost_ns = std::round(20 * clock_read_cost_ns()) / 10;
}

}  // namespace observatory::detail
