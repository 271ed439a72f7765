// Format::trace: Chrome's Trace Event JSON.
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "format/formats.h"
#include "format/json_writer.h"
#include "format/slice_ends.h"
#include "format/slice_name.h"
#include "model/trace_times.h"

namespace observatory::detail {
namespace {

class TraceEventWriter {
 public:
  TraceEventWriter(ZoneText& out, const ProcessInfo& process, const Trace& trace)
      : json_(out), process_(process), trace_(trace) {
    names_.reserve(trace.paths.size());
    for (const TracePath& path : trace.paths) names_.push_back(slice_name(path.name));
  }

  void write() {
    json_.open('{');
    json_.key("traceEvents");
    json_.open('[');
    write_names();
    for (const Flow& flow : flows()) write_flow(flow);
    for (const TraceLane& lane : trace_.lanes) write_lane(lane);
    for (const Incident& incident : trace_.incidents) write_incident(incident);
    json_.close(']');
    write_metadata();
    json_.close('}');
  }

 private:
  using ThreadKey = std::pair<std::int64_t, std::uint64_t>;

  struct Flow {
    std::uint64_t from_ns = 0;
    ThreadKey from;
    std::uint64_t to_ns = 0;
    ThreadKey to;
    std::string_view category;
  };

  static auto ends_of(const Flow& flow) noexcept { return std::tie(flow.from_ns, flow.from, flow.to_ns, flow.to); }

  static std::string_view category_of(const TraceCall& call) noexcept { return call.open ? "phase,open" : "phase"; }

  [[nodiscard]] std::int64_t pid_or_own(std::int64_t pid) const noexcept { return pid == 0 ? process_.pid : pid; }

  [[nodiscard]] std::string_view name_of(std::uint32_t path) const noexcept {
    return path < names_.size() ? std::string_view(names_[path]) : "(unknown)";
  }

  void write_names() {
    std::set<std::int64_t> named;
    const std::string& own_name = process_.label.empty() ? process_.name : process_.label;
    // speedscope takes a file without events for another format.
    if (trace_.lanes.empty()) write_name("process_name", own_name, process_.pid, std::nullopt);
    for (const TraceLane& lane : trace_.lanes) {
      const std::int64_t pid = pid_or_own(lane.pid);
      if (named.insert(pid).second)
        write_name("process_name", lane.pid == 0 ? own_name : lane.process, pid, std::nullopt);
      threads_.emplace(pid, lane.thread);
      write_name("thread_name", lane.name.empty() ? "thread " + std::to_string(lane.thread) : lane.name, pid,
                 lane.thread);
    }
  }

  // If the first event had a `tid`, speedscope would take a phase named "Profile" for one of Chrome's own profiles.
  void write_name(std::string_view kind, std::string_view name, std::int64_t pid, std::optional<std::uint64_t> thread) {
    json_.open('{');
    json_.field("name", kind);
    json_.field("cat", "__metadata");
    json_.field("ph", "M");
    json_.field("ts", 0);
    json_.field("pid", pid);
    if (thread) json_.field("tid", *thread);
    write_one_argument("name", name);
    json_.close('}');
  }

  void write_lane(const TraceLane& lane) {
    const ThreadKey thread{pid_or_own(lane.pid), lane.thread};
    const std::vector<std::uint64_t> ends_ns = slice_ends_ns(lane.calls);
    for (std::size_t i = 0; i < lane.calls.size(); ++i) {
      const TraceCall& call = lane.calls[i];
      // speedscope never ends a slice of no length.
      const bool is_instant = ends_ns[i] == call.start_ns;
      open_event(name_of(call.path), category_of(call), is_instant ? "I" : "X", call.start_ns, thread);
      if (!is_instant) json_.thousandths_field("dur", ends_ns[i] - call.start_ns);
      // speedscope makes `args` a part of the name, even if it is empty.
      if (!call.detail.empty()) write_one_argument("detail", call.detail);
      json_.close('}');
    }
  }

  // Chrome points an arrow at whichever end comes later in the file, so flows go before the slices, earliest first.
  [[nodiscard]] std::vector<Flow> flows() const {
    std::vector<Flow> all;
    for (const TraceLane& lane : trace_.lanes) {
      const ThreadKey to{pid_or_own(lane.pid), lane.thread};
      for (const TraceCall& call : lane.calls) {
        if (!call.from) continue;
        const ThreadKey from{to.first, call.from->thread};
        const Flow flow{std::min(call.from->at_ns, call.start_ns), from, call.start_ns, to, category_of(call)};
        // The phases inside a task resume with it.
        const bool is_repeated = !all.empty() && ends_of(all.back()) == ends_of(flow);
        if (threads_.contains(from) && !is_repeated) all.push_back(flow);
      }
    }
    std::ranges::sort(all, [](const Flow& a, const Flow& b) { return ends_of(a) < ends_of(b); });
    return all;
  }

  // A flow joins two events of its own category. The call that it came from may be too short to be in the trace, so
  // an instant stands for that.
  void write_flow(const Flow& flow) {
    open_event("handoff", flow.category, "I", flow.from_ns, flow.from);
    json_.close('}');
    open_event("handoff", flow.category, "s", flow.from_ns, flow.from);
    json_.field("id", ++flows_);
    json_.close('}');
    open_event("handoff", flow.category, "f", flow.to_ns, flow.to);
    json_.field("id", flows_);
    json_.field("bp", "e");
    json_.close('}');
  }

  void write_incident(const Incident& incident) {
    const std::uint64_t passed_ns = saturating_sum(incident.start_ns, incident.budget_ns);
    open_event(std::string("over budget: ").append(name_of(incident.path)), "incident", "I",
               std::min(passed_ns, end_ns_of(incident)), {pid_or_own(incident.pid), incident.thread});
    json_.key("args");
    json_.open('{');
    json_.field("duration_ns", incident.duration_ns);
    json_.field("budget_ns", incident.budget_ns);
    json_.field_if_set("detail", incident.detail);
    json_.close('}');
    json_.close('}');
  }

  void write_metadata() {
    json_.key("metadata");
    json_.open('{');
    json_.field("started_unix_ms", process_.started_unix_ms);
    json_.field_if_set("host", process_.host);
    json_.field("start_ns", trace_.start_ns);
    json_.field("end_ns", trace_.end_ns);
    json_.key("coverage");
    json_.open('[');
    for (const TraceCoverage& one : trace_.coverage) {
      json_.open('{');
      json_.field("min_duration_ns", one.min_duration_ns);
      json_.field("since_ns", one.since_ns);
      json_.close('}');
    }
    json_.close(']');
    json_.field_if_set("off_reason", trace_.off_reason);
    json_.close('}');
  }

  void open_event(std::string_view name, std::string_view category, std::string_view type, std::uint64_t at_ns,
                  const ThreadKey& thread) {
    json_.open('{');
    json_.field("name", name);
    json_.field("cat", category);
    json_.field("ph", type);
    json_.field("pid", thread.first);
    json_.field("tid", thread.second);
    json_.thousandths_field("ts", at_ns);
  }

  void write_one_argument(std::string_view key, std::string_view text) {
    json_.key("args");
    json_.open('{');
    json_.field(key, text);
    json_.close('}');
  }

  JsonWriter json_;
  const ProcessInfo& process_;
  const Trace& trace_;
  std::vector<std::string> names_;  ///< By path.
  std::set<ThreadKey> threads_;     ///< Those with a lane.
  std::uint64_t flows_ = 0;
};

}  // namespace

void write_trace_events(ZoneText& out, const Snapshot& snapshot) {
  const Trace none{.off_reason =
                       "This snapshot has no trace. Ask for one with SnapshotOptions::trace, or with "
                       "/stats.json?trace=1."};
  TraceEventWriter(out, snapshot.process, snapshot.trace ? *snapshot.trace : none).write();
  out << '\n';
}

}  // namespace observatory::detail
