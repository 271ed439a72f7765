#include "view/viewer.h"

#include <observatory/server.h>

#include <algorithm>
#include <map>

#include "format/json_writer.h"
#include "format/quantity.h"
#include "input/program.h"
#include "input/running_sum.h"
#include "model/merge_traces.h"
#include "model/trace_selection.h"
#include "process/snapshot_check.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

using server_detail::History;

/// For the histories of single programs, together. Each gets at least a mebibyte.
constexpr std::size_t programs_history_bytes = std::size_t{64} << 20U;

std::shared_ptr<History> make_source_history(std::size_t sources) {
  return std::make_shared<History>(
      std::clamp(programs_history_bytes / sources, std::size_t{1} << 20U, ServerOptions{}.history_bytes));
}

bool is_program(const Source& source) noexcept { return source.kind == Source::Kind::program; }

/// reset() would make a sum fall.
Fields since_start() { return {{"since_start", "1"}}; }

}  // namespace

Viewer::Viewer(const std::vector<Source>& sources, ReadOptions options)
    : options_(std::move(options)), is_live_(std::ranges::any_of(sources, is_program)), entries_(sources.size()) {
  for (std::size_t i = 0; i < sources.size(); ++i) entries_[i].source = sources[i];
  ReadOptions with_traces = options_;
  with_traces.trace = true;
  SourceReader reader(with_traces);
  for (Entry& entry : entries_) {
    if (is_program(entry.source)) continue;
    if (entry.source.kind == Source::Kind::folder && LiveFolder::is_worth_following(entry.source.name)) {
      is_live_ = true;
      entry.followed = std::make_unique<Followed>(Followed{LiveFolder(entry.source.name)});
      read_folder(entry);
      if (entry.shown.snapshot && !entry.shown.snapshot->phases.empty())
        reader.check_clock(entry.source.name, entry.shown.snapshot->clock);
      continue;
    }
    RunningSum sum;
    const auto processes = std::make_shared<ProcessList>();
    reader.read({entry.source}, [&](Snapshot snapshot) {
      processes->add(snapshot);
      sum.add(std::move(snapshot));
    });
    entry.shown.processes = processes;
    entry.shown.snapshot = std::make_shared<const Snapshot>(std::move(sum).take());
  }
  ask_programs();
  for (Entry& entry : entries_) {
    if (!is_program(entry.source)) continue;
    take_reply(entry);
    if (entry.shown.snapshot) reader.check_clock(entry.source.name, entry.shown.snapshot->clock);
  }
  if (std::ranges::none_of(entries_, [](const Entry& entry) { return entry.shown.snapshot != nullptr; })) {
    throw Failure("There is nothing to show.");
  }
  if (is_live_) sum_.history = std::make_shared<History>(ServerOptions{}.history_bytes);
  add_up();
}

void Viewer::ask_programs() {
  for (Entry& entry : entries_) {
    if (!is_program(entry.source) || entry.reply.valid()) continue;
    entry.reply = std::async(std::launch::async, read_program, entry.source, options_, since_start());
  }
}

void Viewer::refresh(std::chrono::steady_clock::time_point deadline) {
  ask_programs();
  for (Entry& entry : entries_) {
    if (entry.followed) read_folder(entry);
    if (entry.reply.valid() && entry.reply.wait_until(deadline) == std::future_status::ready) take_reply(entry);
  }
  add_up();
}

void Viewer::take_reply(Entry& entry) {
  Shown next = entry.shown;
  try {
    next.snapshot = std::make_shared<const Snapshot>(entry.reply.get());
    next.unwatched_ns += programs_.update(*next.snapshot, !next.error.empty());
    next.error.clear();
    const auto processes = std::make_shared<ProcessList>();
    processes->add(*next.snapshot);
    next.processes = processes;
    const bool restarted =
        entry.shown.snapshot && process_key(entry.shown.snapshot->process) != process_key(next.snapshot->process);
    next.restarted = next.restarted || restarted;
    if (restarted || !next.history) next.history = make_source_history(size());
    next.history->add(*next.snapshot);
  } catch (const Failure& failure) {
    if (next.error.empty()) say(failure.what());
    next.error = std::string_view(failure.what()).substr(entry.source.name.size() + 2);
  }
  const std::lock_guard lock(mutex_);
  entry.shown = std::move(next);
}

void Viewer::read_folder(Entry& entry) {
  Followed& followed = *entry.followed;
  Shown next = entry.shown;
  try {
    followed.folder.refresh();
    next.error.clear();
  } catch (const Failure& failure) {
    if (next.error.empty()) say(failure.what());
    next.error = std::string_view(failure.what()).substr(entry.source.name.size() + 2);
  }
  Snapshot own = followed.sum = followed.folder.sum();
  followed.times.apply(own, followed.process.apply(own));
  if (!next.history) next.history = make_source_history(size());
  next.history->add(own);
  next.snapshot = std::make_shared<const Snapshot>(std::move(own));
  next.processes = std::make_shared<const ProcessList>(followed.folder.processes());
  const std::lock_guard lock(mutex_);
  entry.shown = std::move(next);
}

void Viewer::find_running() {
  std::map<ProcessKey, bool> answering;
  for (Entry& entry : entries_) {
    if (!is_program(entry.source) || !entry.shown.snapshot) continue;
    bool& answers = answering[process_key(entry.shown.snapshot->process)];
    const std::lock_guard lock(mutex_);
    entry.shown.duplicate = answers;
    answers = answers || entry.shown.error.empty();
  }
  programs_.keep_running(answering);
}

void Viewer::add_up() {
  find_running();
  std::vector<Snapshot> parts;
  programs_.append_to(parts);
  for (const Entry& entry : entries_) {
    if (!is_program(entry.source))
      parts.emplace_back(entry.followed ? entry.followed->sum : *entry.shown.snapshot).trace.reset();
  }
  Snapshot sum = server_detail::throw_if_failed(merge(parts));
  if (is_live_) {
    const std::uint64_t wall_ns = sum_process_.apply(sum);
    Snapshot watched = programs_.unwatched() ? server_detail::throw_if_failed(sum - *programs_.unwatched()) : sum;
    watched.slowest = sum.slowest;
    sum_times_.apply(sum, wall_ns);
    watched_times_.apply(watched, wall_ns);
    sum_.history->add(watched);
    if (programs_.unwatched()) sum.since_start = std::make_shared<const Snapshot>(std::move(watched));
  }
  auto shared = std::make_shared<const Snapshot>(std::move(sum));
  const std::lock_guard lock(mutex_);
  sum_.snapshot.swap(shared);
}

Viewer::Shown Viewer::shown(Choice choice) const {
  const std::lock_guard lock(mutex_);
  return choice ? entries_[*choice].shown : sum_;
}

std::shared_ptr<const History> Viewer::history(Choice choice) const { return shown(choice).history; }

Snapshot Viewer::snapshot(Choice choice, const SnapshotOptions& options) const {
  std::shared_ptr<const Snapshot> latest = shown(choice).snapshot;
  if (!latest)
    return {.process = {.name = entries_[choice.value_or(0)].source.name}, .clock = shown({}).snapshot->clock};
  // Windows are differences of what counts from the start.
  if (options.since_start && latest->since_start) latest = latest->since_start;
  Snapshot result = options.thread ? one_thread(*latest, choice, options) : *latest;
  result.trace.reset();
  if (options.trace) add_traces(result, choice, options);
  return result;
}

Snapshot Viewer::one_thread(Snapshot whole, Choice choice, const SnapshotOptions& options) const {
  const std::uint64_t id = options.thread.value_or(0);
  Fields fields = since_start();
  fields.emplace("thread", std::to_string(id));
  for (std::size_t i = choice.value_or(0); i < (choice ? *choice + 1 : size()); ++i) {
    const Shown source = shown(i);
    if (!is_program(entries_[i].source) || !source.error.empty()) continue;
    if (std::ranges::count(source.snapshot->threads, id, &ThreadStats::id) == 0) continue;
    try {
      Snapshot own = read_program(entries_[i].source, options_, fields);
      whole.phases = std::move(own.phases);
      whole.threads = std::move(own.threads);
      whole.since_start.reset();
      whole.outside_ns = own.outside_ns;
      whole.outside_functions.clear();
      whole.outside_waits.clear();
      whole.outside_heap.reset();
      whole.functions_profiled_ns = whole.waits_profiled_ns = whole.heap_profiled_ns = 0;
      return whole;
    } catch (const Failure&) {
      break;  // It has exited meanwhile, which an empty list says.
    }
  }
  whole.threads.clear();
  return whole;
}

/// A program's trace is large, so it is fetched only for a request that wants it.
void Viewer::add_traces(Snapshot& result, Choice choice, const SnapshotOptions& options) const {
  Fields fields{{"trace", "1"}};
  const bool is_limited = options.trace_last_ns != UINT64_MAX;
  if (is_limited) fields.emplace("last", detail::exact_number(static_cast<double>(options.trace_last_ns) / 1e9));
  std::vector<std::future<Snapshot>> replies;
  std::vector<Snapshot> parts;
  for (std::size_t i = choice.value_or(0); i < (choice ? *choice + 1 : size()); ++i) {
    const Shown source = shown(i);
    if (!is_program(entries_[i].source)) {
      std::optional<Trace>& trace = parts
                                        .emplace_back(entries_[i].followed && source.error.empty()
                                                          ? LiveFolder::read_traces(entries_[i].source.name)
                                                          : *source.snapshot)
                                        .trace;
      if (trace && is_limited)
        detail::keep_trace_since(*trace, trace->end_ns - std::min(trace->end_ns, options.trace_last_ns));
    } else if (source.error.empty() && (choice || !source.duplicate)) {
      replies.push_back(std::async(std::launch::async, read_program, entries_[i].source, options_, fields));
    }
  }
  for (std::future<Snapshot>& reply : replies) {
    try {
      parts.push_back(reply.get());
    } catch (const Failure& failure) {
      result.problems.push_back({"source_unreachable", 1, failure.what()});
    }
  }
  const bool is_own = parts.size() == 1 && parts[0].process.started_unix_ms == result.process.started_unix_ms;
  result.trace = is_own ? std::move(parts[0].trace) : detail::merge_traces(parts, result.process);
  if (!result.trace || !options.thread) return;
  std::erase_if(result.trace->lanes, [&](const TraceLane& lane) { return lane.thread != options.thread; });
}

std::string Viewer::sources_json(bool with_text) const {
  detail::ZoneText out;
  detail::JsonWriter json(out);
  json.open('[');
  for (std::size_t i = 0; i < size(); ++i) {
    const Shown source = shown(i);
    json.open('{');
    json.field("name", entries_[i].source.name);
    const char* answering = source.duplicate ? "duplicate" : source.restarted ? "restarted" : "ok";
    json.field("state", source.error.empty() ? answering : "unreachable");
    json.field_if_set("error", source.error);
    json.flag("live", is_program(entries_[i].source) || entries_[i].followed != nullptr);
    json.field_if_set("unwatched_ns", source.unwatched_ns);
    if (source.processes) {
      json.key("processes");
      source.processes->write(json, with_text);
    }
    json.close('}');
  }
  json.close(']');
  Zone zone;
  return std::string(out.give_to(zone));
}

}  // namespace observatory::cli
