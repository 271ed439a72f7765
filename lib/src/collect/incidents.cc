#include "collect/incidents.h"

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "base/locks.h"
#include "clock/wall_clock.h"
#include "collect/per_process.h"
#include "collect/recent_calls.h"

namespace observatory::detail {
namespace {

constexpr std::int64_t incident_lead_ns = 100'000'000;

struct GatheredIncidents {
  const TraceStore* store = nullptr;
  Incidents incidents;
};

// Under the collector lock.
constinit PerProcess<GatheredIncidents> gathered_incidents;

/// The duration from which every call that ended after `since_ns` has been read.
std::uint64_t least_complete_ns(const RecentCalls& recent, std::int64_t since_ns) noexcept {
  std::uint64_t least_ns = INT64_MAX;
  for (std::size_t ring = trace_class_ns.size(); ring-- > 0 && recent.complete_after_ns[ring] < since_ns;) {
    least_ns = trace_class_ns[ring];
  }
  return least_ns;
}

void fill_incident(KeptIncident& incident, const RecentCalls& recent, std::size_t most_bytes) {
  const Overrun& overrun = incident.overrun;
  const TimeSpan span{incident.since_ns, overrun.end_ns()};
  CallList calls;
  for (const CallList::Item& call : recent.calls.items()) {
    if (!call.has(TracedCall::is_thread_name) && span.overlaps(call)) calls.add(call, recent.calls.text_of(call));
  }
  // An eighth is left for the names of threads.
  incident.min_duration_ns =
      std::max(calls.keep_longest(most_bytes / 8 * 7), least_complete_ns(recent, incident.since_ns));
  // The call itself is there, however short.
  if (overrun.was_suspended == 0 && overrun.duration_ns < incident.min_duration_ns) {
    calls.add({overrun.start_ns, overrun.duration_ns, overrun.path, overrun.thread}, incident.detail);
  }
  std::unordered_set<std::uint32_t> threads;
  for (const CallList::Item& call : calls.items()) threads.insert(call.thread);
  for (const CallList::Item& name : recent.calls.items()) {
    const bool fits = calls.bytes() + sizeof name + name.text_size <= most_bytes;
    if (name.has(TracedCall::is_thread_name) && threads.contains(name.thread) && fits) {
      calls.add(name, recent.calls.text_of(name));
    }
  }
  incident.calls = calls;  // A copy has no spare room.
}

}  // namespace

Incidents gather_incidents() {
  const std::lock_guard lock(locks->collector);
  GatheredIncidents& gathered = gathered_incidents.get();
  TraceStore* store = trace_store;
  if (gathered.store != store) gathered = {store, {}};
  if (store == nullptr) return {};

  // An overrun that is being written now is found by the next call, which is why all are read each time.
  const std::uint64_t next_ticket = store->overruns.next_ticket();
  Incidents latest = gathered.incidents;
  std::vector<std::shared_ptr<KeptIncident>> fresh;
  store->overruns.read(
      [](const Overrun&) { return true; },
      [&](std::uint64_t ticket, const Overrun& overrun, std::string_view detail) {
        if (std::ranges::count(latest, ticket, &KeptIncident::ticket) != 0) return;
        fresh.push_back(std::make_shared<KeptIncident>(KeptIncident{ticket, overrun, std::string(detail)}));
        latest.push_back(fresh.back());
      });
  std::ranges::sort(latest, std::greater(), &KeptIncident::ticket);
  latest.resize(std::min(latest.size(), max_incidents));
  std::erase_if(fresh, [&](const auto& incident) { return incident->ticket < latest.back()->ticket; });

  if (!fresh.empty()) {
    TimeSpan span{INT64_MAX, INT64_MIN};
    for (const auto& incident : fresh) {
      incident->since_ns = std::max(incident->overrun.start_ns - incident_lead_ns, store->started_ns);
      span = {std::min(span.start_ns, incident->since_ns), std::max(span.end_ns, incident->overrun.end_ns())};
    }
    const RecentCalls recent = read_recent_calls(store, span, wall_ns());
    for (const auto& incident : fresh) fill_incident(*incident, recent, store->bytes_per_incident());
  }
  gathered.incidents = latest;
  store->gathered_ticket = next_ticket;
  return latest;
}

}  // namespace observatory::detail
