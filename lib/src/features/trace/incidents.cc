#include "features/trace/incidents.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>
#include <unordered_set>

#include "base/locks.h"
#include "features/trace/recent_calls.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/per_process.h"

namespace observatory::detail {
namespace {

constexpr std::int64_t incident_lead_ns = 100'000'000;

struct GatheredIncidents {
  const TraceStore* store = nullptr;
  Incidents incidents{};
  /// The tickets that each ring had when it was last read. They are not written in order.
  std::array<std::unordered_set<std::uint64_t>, trace_class_ns.size()> seen{};
};

// Under the collector lock.
constinit PerProcess<GatheredIncidents> gathered_incidents;

KeptIncident incident_of(const Overrun& overrun, std::string_view text) {
  const std::size_t split_bytes = overrun.has_split != 0 ? sizeof(CallSplit) : 0;
  KeptIncident incident{overrun, std::string(text.substr(split_bytes))};
  text.copy(reinterpret_cast<char*>(&incident.split), split_bytes);
  return incident;
}

TimeSpan span_around(const Overrun& overrun, const TraceStore& store) noexcept {
  return {std::max(overrun.start_ns - incident_lead_ns, store.started_ns), overrun.end_ns()};
}

/// The duration from which every call that ended after `since_ns` has been read.
std::uint64_t least_complete_ns(const RecentCalls& recent, std::int64_t since_ns) noexcept {
  std::uint64_t least_ns = INT64_MAX;
  for (std::size_t ring = trace_class_ns.size(); ring-- > 0 && recent.complete_after_ns[ring] < since_ns;) {
    least_ns = trace_class_ns[ring];
  }
  return least_ns;
}

IncidentCalls calls_around(const KeptIncident& incident, const RecentCalls& recent, const TraceStore& store) {
  const Overrun& overrun = incident.worst;
  const TimeSpan span = span_around(overrun, store);
  const std::size_t most_bytes = store.bytes_per_incident();
  CallList calls;
  for (const CallList::Item& call : recent.calls.items()) {
    if (!call.has(TracedCall::is_thread_name) && span.overlaps(call)) calls.add(call, recent.calls.text_of(call));
  }
  // An eighth is left for the names of threads.
  const std::uint64_t min_duration_ns =
      std::max(calls.keep_longest(SIZE_MAX, most_bytes / 8 * 7), least_complete_ns(recent, span.start_ns));
  // The call itself is there, however short.
  if (overrun.was_suspended == 0 && overrun.duration_ns < min_duration_ns) {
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
  return {span.start_ns, min_duration_ns, calls};  // A copy has no spare room.
}

std::int64_t ns_over_budget(const KeptIncident& incident) noexcept {
  return static_cast<std::int64_t>(incident.worst.duration_ns - incident.worst.budget_ns);
}

/// Joins each to a worse one that it overlaps, and gives the latest and the worst of what remains, latest first.
std::vector<KeptIncident> choose_incidents(std::vector<KeptIncident> all) {
  std::multimap<std::int64_t, KeptIncident*, std::greater<>> worst_first;
  for (KeptIncident& incident : all) worst_first.emplace(ns_over_budget(incident), &incident);
  // None of these overlap, so only the first that ends after another starts can overlap that one.
  std::map<std::int64_t, KeptIncident*> by_end;
  std::vector<const KeptIncident*> worst;
  for (const auto& [over_ns, incident] : worst_first) {
    const auto next = by_end.upper_bound(incident->worst.start_ns);
    if (next != by_end.end() && next->second->worst.start_ns < incident->worst.end_ns()) {
      next->second->overruns += incident->overruns;
    } else if (by_end.emplace(incident->worst.end_ns(), incident); by_end.size() <= incidents_per_kind) {
      worst.push_back(incident);
    }
  }
  std::vector<KeptIncident> kept;
  std::for_each(by_end.rbegin(), by_end.rend(), [&](const auto& entry) {
    if (kept.size() < incidents_per_kind || std::ranges::count(worst, entry.second) != 0) {
      kept.push_back(std::move(*entry.second));
    }
  });
  return kept;
}

}  // namespace

Incidents gather_incidents() {
  const std::lock_guard lock(locks->collector);
  GatheredIncidents& gathered = gathered_incidents.get();
  TraceStore* store = trace_store;
  if (gathered.store != store) gathered = {store};
  if (store == nullptr) return {};
  // Each of these is in its ring by now, or has been overwritten.
  const std::uint64_t overrun_count = store->overrun_count;
  if (overrun_count == store->gathered_overrun_count) return gathered.incidents;

  GatheredIncidents next{store, gathered.incidents};
  std::vector<KeptIncident>& kept = next.incidents.kept;
  for (std::size_t ring = 0; ring < store->overruns.size(); ++ring) {
    store->overruns[ring].read([](const Overrun&) { return true; },
                               [&](std::uint64_t ticket, const Overrun& overrun, std::string_view text) {
                                 next.seen[ring].insert(ticket);
                                 if (!gathered.seen[ring].contains(ticket)) kept.push_back(incident_of(overrun, text));
                               });
  }
  kept = choose_incidents(std::move(kept));

  TimeSpan span{INT64_MAX, INT64_MIN};
  std::uint64_t dropped = overrun_count;
  for (const KeptIncident& incident : kept) {
    dropped -= std::min(dropped, incident.overruns);
    if (incident.around) continue;
    const TimeSpan own = span_around(incident.worst, *store);
    span = {std::min(span.start_ns, own.start_ns), std::max(span.end_ns, own.end_ns)};
  }
  next.incidents.dropped_overruns = std::max(next.incidents.dropped_overruns, dropped);
  const RecentCalls recent = read_recent_calls(span.start_ns <= span.end_ns ? store : nullptr, span, wall_ns());
  for (KeptIncident& incident : kept) {
    if (incident.around) continue;
    incident.around = std::make_shared<IncidentCalls>(calls_around(incident, recent, *store));
    const Overrun& call = incident.worst;
    if (call.was_suspended == 0) incident.samples = SpanSamples::claim({call.thread, call.start_ns, call.end_ns()});
  }
  gathered = std::move(next);
  store->gathered_overrun_count = overrun_count;
  return gathered.incidents;
}

}  // namespace observatory::detail
