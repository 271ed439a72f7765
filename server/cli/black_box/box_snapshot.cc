#include "black_box/box_snapshot.h"

#include <observatory/report.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "black_box/cells.h"
#include "black_box/image.h"
#include "black_box/rings.h"
#include "black_box/tables.h"
#include "model/difference.h"
#include "platform/clocks.h"
#include "platform/cpu_counter.h"

namespace observatory::cli {
namespace {

constexpr std::size_t most_open_phases_listed = 256;
// A running thread's blocks move only while it meets new paths, depths and durations.
constexpr int attempts_while_running = 100;

std::int64_t started_unix_ns_of(const box::Header& header) noexcept {
  return static_cast<std::int64_t>(header.started_unix_ns % (std::uint64_t{1} << 62));
}

/// The process's wall time at that moment, a little early, or the least there is if that cannot be told.
std::int64_t wall_ns_at(const Moment& moment, const box::Header& header) {
  constexpr std::int64_t margin_ns = 5'000;
  const std::uint64_t clock = header.wall_clock;
  const std::int64_t offset_ns = static_cast<std::int64_t>(clock) >> 2;
  if (clock % 4 == 2) return checked_time(static_cast<std::uint64_t>(offset_ns));
  const std::uint64_t source_ns = clock % 4 == 1 ? detail::ticks_to_ns(moment.ticks, header.counter_scale)
                                                 : static_cast<std::uint64_t>(moment.steady_ns);
  const auto wall_ns = static_cast<std::int64_t>(source_ns + static_cast<std::uint64_t>(offset_ns - margin_ns));
  // On another machine, or in a time namespace, the process has other clocks.
  const auto age_ns = static_cast<double>(moment.unix_ns - started_unix_ns_of(header));
  const double error_ns = static_cast<double>(wall_ns) - static_cast<double>(checked_time(header.started_ns)) - age_ns;
  return error_ns < 1e9 + age_ns / 100 ? wall_ns : INT64_MIN;
}

struct ThreadsReading {
  std::vector<BoxThread> threads{};
  RingContents rings{};
  std::int64_t last_record_ns = 0;
  std::int64_t end_ns = 0;
};

/// Leaves `notes` as of a later moment, and gives the threads that are not in its totals of exited threads.
ThreadsReading read_threads(BoxImage& image, BoxNotes& notes, const BoxReading& reading) {
  ThreadsReading all{list_threads(notes)};
  // The memory of a thread that exits meanwhile may hold anything.
  std::map<std::uint64_t, std::string> faults;
  const auto attempt = [&](const BoxThread& thread, const auto& step) {
    for (int tries = 1;; ++tries) {
      try {
        return step();
      } catch (const BadBox& bad) {
        if (!reading.is_running) throw;
        image.start_pass();
        if (tries == attempts_while_running) return static_cast<void>(faults[thread.serial] = bad.what());
      }
    }
  };
  all.last_record_ns = std::max(checked_time(image.header().started_ns), checked_time(image.header().active_ns));
  for (const BoxThread& thread : reading.is_running ? std::vector<BoxThread>() : all.threads) {
    all.last_record_ns = std::max(all.last_record_ns, last_record_ns(image, notes, thread));
  }
  all.end_ns =
      std::max(all.last_record_ns, reading.alive_at ? wall_ns_at(*reading.alive_at, image.header()) : INT64_MIN);
  for (BoxThread& thread : all.threads) attempt(thread, [&] { read_cells(image, notes, all.end_ns, thread); });
  if (reading.trace) all.rings = read_rings(image, notes);
  if (!reading.is_running) return all;
  notes.refresh();
  const std::vector<BoxThread> left = list_threads(notes);
  std::erase_if(all.threads, [&](const BoxThread& thread) {
    if (!std::ranges::binary_search(left, thread.serial, {}, &BoxThread::serial)) return true;
    if (faults.contains(thread.serial)) throw BadBox(faults[thread.serial]);
    return false;
  });
  return all;
}

ThreadStats describe_thread(const BoxThread& thread, const BoxPaths& paths, std::int64_t end_ns) {
  ThreadStats stats{thread.id, thread.name};
  for (const OpenCall& call : thread.stack) {
    if (call.recurses && !stats.stack.empty()) {
      if (!call.detail.empty()) stats.stack.back().detail = call.detail;
      continue;
    }
    // The inner end tells the most.
    if (stats.stack.size() == most_open_phases_listed)
      stats.stack.erase(stats.stack.begin() + most_open_phases_listed / 2);
    const BoxPath& path = path_in(paths, call.path);
    const auto open_ns =
        static_cast<std::uint64_t>(call.is_timed ? std::max<std::int64_t>(end_ns - call.start_ns, 0) : 0);
    stats.stack.push_back({path.name, open_ns, path.budget_ns != 0 && open_ns > path.budget_ns, call.detail});
  }
  return stats;
}

void describe_box_process(const box::Header& header, const BoxNotes& notes, Snapshot& snapshot) {
  ProcessInfo& process = snapshot.process;
  process.started_unix_ms = started_unix_ns_of(header) / 1'000'000;
  process.start_fraction_ns = static_cast<std::uint64_t>(started_unix_ns_of(header) % 1'000'000);
  notes.for_each(box::NoteKind::process, [&](NoteFields fields, std::uint64_t /*word*/) {
    process.pid = static_cast<std::int32_t>(fields.word());
    for (std::string* text : {&process.name, &process.host, &process.label, &snapshot.clock}) *text = fields.text();
    if (fields.word() == 0) return;
    snapshot.problems.push_back(
        {std::string(unprofiled_box_kind), 1,
         "The sampled functions of these processes are missing, with all else that profiling found, "
         "since a black box lacks them. OBSERVATORY_REPORT_EVERY, or run --every, saves them."});
  });
  if (snapshot.clock.empty()) box_is_damaged("it names no clock");
}

/// The rows of a baseline, in the shape of `phases`.
std::vector<PhaseStats> shaped_like(const std::vector<PhaseStats>& phases, std::map<std::string, PhaseStats>& rows) {
  std::vector<PhaseStats> shaped;
  for (const PhaseStats& phase : phases) {
    auto row = rows.extract(std::to_string(phase.id));
    if (row.empty()) continue;
    row.mapped().name = phase.name;
    row.mapped().id = phase.id;
    row.mapped().children = shaped_like(phase.children, rows);
    shaped.push_back(std::move(row.mapped()));
  }
  return shaped;
}

/// As a snapshot counts after a reset().
void count_from_reset(const BoxNotes& notes, Snapshot& snapshot) {
  notes.for_each(box::NoteKind::baseline, [&](NoteFields fields, std::uint64_t /*word*/) {
    DumpResult baseline = read_dump(fields.text());
    if (!baseline) box_is_damaged("its record of the last reset() cannot be read");
    std::map<std::string, PhaseStats> rows;
    for (const PhaseStats& row : baseline.snapshot.phases) rows[row.name] = row;
    baseline.snapshot.phases = shaped_like(snapshot.phases, rows);
    snapshot.resets = baseline.snapshot.resets;
    snapshot.since_start = std::make_shared<const Snapshot>(snapshot);
    // A dump has no ids, so series are matched by their labels.
    for (Metric& metric : snapshot.metrics) {
      for (Series& series : metric.series) series.id = 0;
    }
    detail::subtract_times(snapshot, baseline.snapshot, detail::ExtremesCover::all_time);
    detail::subtract_counts(snapshot, baseline.snapshot);
  });
}

}  // namespace

Moment Moment::now() noexcept { return {detail::read_counter(), detail::monotonic_ns(), detail::unix_ns()}; }

std::optional<Snapshot> read_black_box(std::string_view bytes, const BoxReading& reading) {
  BoxImage image(bytes);
  const box::Header& header = image.header();
  if (header.state == box::blank) return std::nullopt;
  BoxNotes notes(image);
  ThreadsReading all = read_threads(image, notes, reading);
  // A thread on the CPU clock has no other wall times.
  for (const BoxThread& thread : all.threads) {
    for (const OpenCall& call : thread.stack) all.last_record_ns = std::max(all.last_record_ns, call.resumed_ns);
  }
  for (const RingCall& call : all.rings.calls) all.last_record_ns = std::max(all.last_record_ns, call.end_ns);
  all.end_ns = std::max(all.end_ns, all.last_record_ns);

  Snapshot snapshot;
  describe_box_process(header, notes, snapshot);
  snapshot.process.ended = reading.is_running            ? Ended::running
                           : header.state == box::exited ? Ended::exit
                                                         : Ended::abrupt;
  const std::int64_t started_ns = checked_time(header.started_ns);
  const auto unix_ms_at = [&](std::int64_t ns) { return (started_unix_ns_of(header) + (ns - started_ns)) / 1'000'000; };
  snapshot.elapsed_ns = static_cast<double>(all.end_ns - started_ns);
  snapshot.taken_unix_ms = unix_ms_at(all.end_ns);

  const BoxPaths paths = read_paths(notes);
  BoxSums sums = read_retired(notes);
  for (const BoxThread& thread : all.threads) {
    sums.add(thread.sums);
    snapshot.threads.push_back(describe_thread(thread, paths, all.end_ns));
  }
  image.start_pass();
  fill_sums(image, notes, paths, std::move(sums), snapshot);
  if (snapshot.process.ended == Ended::abrupt) {
    std::erase_if(snapshot.threads, [](const ThreadStats& thread) { return thread.stack.empty(); });
    if (!snapshot.threads.empty() && !reading.alive_at) {
      snapshot.problems.push_back({"black_box_open_phases", 1,
                                   "A phase that was open at an abrupt end counts only up to its process's last "
                                   "record. It may have gone on for much longer, as in a hang."});
    }
    snapshot.abrupt_ends.push_back({snapshot.process, unix_ms_at(all.last_record_ns), std::move(snapshot.threads)});
  }
  if (!reading.is_running) snapshot.threads.clear();
  count_from_reset(notes, snapshot);
  if (!reading.trace) return snapshot;
  // Under the sampled clock a call has no start of its own.
  if (snapshot.clock == "sampled") all.threads.clear();
  snapshot.trace = build_trace(std::move(all.rings), all.threads, paths, started_ns, all.end_ns);
  return snapshot;
}

}  // namespace observatory::cli
