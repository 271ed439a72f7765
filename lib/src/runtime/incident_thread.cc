#include "runtime/incident_thread.h"

#include <atomic>

#include "base/quiet_thread.h"
#include "collect/incidents.h"
#include "record/signal_handlers.h"
#include "record/suppress_recording.h"

namespace observatory::detail {
namespace {

constinit std::atomic<bool> incident_thread_runs{false};

void run_incident_thread() noexcept {
  obs_detail_this_thread = suppressed_thread;
  try_allocating(gather_incidents);
  incident_thread_runs = false;
}

}  // namespace

// Where it cannot start now, it is asked again an eighth of a ring later.
void start_gathering_incidents() noexcept {
  if (in_signal_handler() || incident_thread_runs.exchange(true)) return;
  try {
    start_quiet_thread("obs-incidents", run_incident_thread).detach();
  } catch (...) {
    incident_thread_runs = false;
  }
}

void forget_incident_thread() noexcept { incident_thread_runs = false; }

}  // namespace observatory::detail
