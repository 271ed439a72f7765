#include "features/trace/incident_thread.h"

#include "features/trace/incidents.h"
#include "features/trace/trace_store.h"
#include "recorder/periodic_thread.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

// It looks by itself, so that a recording thread need not make a system call to wake it. At the default size, fewer
// than 50 threads cannot fill the ring of the shortest calls in this time.
constexpr std::chrono::milliseconds incident_check_interval{100};

constinit std::atomic<std::uint64_t> eighths_at_last_check{0};

/// Until a ring has moved on by an eighth, an incident can wait for a reader. That bounds the cost of many.
void gather_incidents_at_risk() noexcept {
  const TraceStore* store = trace_store;
  if (store == nullptr) return;
  std::uint64_t eighths = eighths_of_samples_remembered();
  for (const auto& ring : store->calls) eighths += ring.eighths_written();
  for (const auto& ring : store->overruns) eighths += ring.eighths_written();
  if (eighths_at_last_check.exchange(eighths) == eighths) return;
  const SuppressRecording suppress;
  if (store->gathered_overrun_count != store->overrun_count) try_allocating(gather_incidents);
}

constinit PeriodicThread incident_thread("obs-incidents", gather_incidents_at_risk);

}  // namespace

void watch_for_incidents() noexcept {
  if (!process_state.has_budgets || trace_store == nullptr || incident_thread.start(incident_check_interval)) return;
  record_problem(ProblemKind::thread_failed, "obs-incidents", "an incident that nobody reads soon loses its calls");
}

void forget_incident_thread() noexcept { incident_thread.forget(); }

}  // namespace observatory::detail
