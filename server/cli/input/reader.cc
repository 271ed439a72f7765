#include "input/reader.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <future>
#include <iterator>

#include "format/quantity.h"
#include "input/box_file.h"
#include "input/dump_file.h"
#include "input/ending.h"
#include "input/fleet.h"
#include "input/program.h"
#include "model/cpu_split.h"
#include "model/tree_walk.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

DumpFiles files_of(const Source& source, const std::string& output) {
  if (source.kind == Source::Kind::file) return {"", {source.name}};
  DumpFiles files{source.name.ends_with('/') ? source.name : source.name + '/', list_dumps(source.name)};
  const std::string output_name = std::filesystem::path(output).filename();
  std::error_code absent;
  if (std::filesystem::equivalent(files.folder + output_name, output, absent)) std::erase(files.names, output_name);
  if (files.names.empty())
    throw Failure(source.name, "The folder has no dumps: no file in it ends in .json, .json.gz or .blackbox.");
  return files;
}

std::optional<Snapshot> read_file(const std::string& path, const std::string& name, const ReadOptions& options) {
  if (!is_box_name(path)) return read_dump_file(path);
  const auto end = options.ends.find(name);
  return read_box_file(path, options.trace, end == options.ends.end() ? std::nullopt : std::optional(end->second));
}

/// A phase of some size, most of whose self time may or may not have been computing. Null if there is none.
const PhaseStats* find_unmeasured(const Snapshot& snapshot) {
  double all_ns = 0;
  for (const PhaseStats& phase : snapshot.phases) all_ns += phase.total_ns;
  for (const std::vector<PhaseStats>* siblings : detail::sibling_lists(snapshot.phases)) {
    for (const PhaseStats& phase : *siblings) {
      if (phase.self_ns > all_ns / 100 && detail::measured_ns(phase) < phase.self_ns / 2) return &phase;
    }
  }
  return nullptr;
}

/// Computing that was not measured would pass for none.
void check_split(const std::string& source, const Snapshot& snapshot) {
  if (snapshot.clock == "cpu") return;
  const double split_ns = snapshot.cpu_profiled_ns;
  if (detail::covers_nearly_all(split_ns, snapshot)) {
    const PhaseStats* phase = find_unmeasured(snapshot);
    if (phase == nullptr) return;
    throw Failure(source, "--cpu cannot judge phase \"" + phase->name +
                              "\", since most of its time was not measured. Record with OBSERVATORY_CLOCK=cpu.");
  }
  std::string cause = "was not measured";
  if (split_ns != 0)
    cause = "was measured for only " + detail::share_text(split_ns, snapshot.elapsed_ns, 0) + " of its time";
  if (snapshot.clock == "sampled") cause += ", and needs another clock than the sampled one";
  throw Failure(source, "--cpu needs computing time, which " + cause +
                            ". Record with observatory run --profile, or with OBSERVATORY_PROFILE=cpu.");
}

}  // namespace

std::vector<Source> parse_sources(const std::vector<std::string>& texts) {
  std::vector<Source> sources;
  sources.reserve(texts.size());
  for (const std::string& text : texts) sources.push_back(parse_source(text));
  return sources;
}

void SourceReader::read(const std::vector<Source>& sources, const Visit& visit) {
  for (const Source& source : sources) {
    if (options_.window.count() != 0 && source.kind != Source::Kind::program) {
      throw Failure(source.name, "--seconds needs the URL of a running program. A fleet takes --last.");
    }
  }
  read_files(sources, visit);
  // All at once, so that their windows are the same and silent ones take one timeout together.
  std::deque<std::pair<const Source*, std::future<Snapshot>>> replies;
  for (const Source& source : sources) {
    if (source.kind != Source::Kind::program) continue;
    replies.emplace_back(&source, std::async(std::launch::async, [&] { return read_program(source, options_); }));
  }
  for (auto& [source, reply] : replies) deliver(source->name, reply.get(), visit);
  for (const Source& source : sources) {
    if (source.kind != Source::Kind::fleet) continue;
    Fleet fleet = read_fleet(source, options_);
    for (const std::string& clock : fleet.clocks) check_clock(source.name, clock);
    for (Snapshot& snapshot : fleet.snapshots) {
      if (options_.needs_split) check_split(source.name + ", " + snapshot.process.label, snapshot);
      visit(std::move(snapshot));
    }
  }
}

std::vector<DumpFiles> SourceReader::list_files(const std::vector<Source>& sources) {
  std::vector<DumpFiles> lists;
  // A shell's pattern names both a black box and the dump beside it.
  std::vector<std::string> named;
  std::ranges::transform(sources, std::back_inserter(named), &Source::name);
  drop_dumps_beside_boxes(named);
  std::ranges::sort(named);
  for (const Source& source : sources) {
    if (source.kind != Source::Kind::file && source.kind != Source::Kind::folder) continue;
    if (!std::ranges::binary_search(named, source.name)) continue;
    if (source.name == "-" && std::exchange(has_read_standard_input_, true))
      throw Failure("-", "It can be given only once.");
    if (source.name == "-" && isatty(STDIN_FILENO) != 0)
      throw Failure("-", "Standard input is a terminal. Pipe a dump in.");
    lists.push_back(files_of(source, options_.output));
  }
  return lists;
}

void SourceReader::read_files(const std::vector<Source>& sources, const Visit& visit) {
  const std::vector<DumpFiles> lists = list_files(sources);
  std::size_t all = 0;
  for (const DumpFiles& files : lists) all += files.names.size();
  ProgressLine progress;
  std::size_t done = 0;
  for (const DumpFiles& files : lists) {
    for (const std::string& name : files.names) {
      if (all > 1 && !options_.quiet) progress.show("Reading dump", done++, all);
      const std::string path = files.folder + name;
      try {
        if (std::optional<Snapshot> snapshot = read_file(path, name, options_))
          deliver(path, std::move(*snapshot), visit);
      } catch (const Failure& failure) {
        // A disk that was full once must not hide the crashes of all other processes.
        const bool is_overfull = dynamic_cast<const OverfullBoxFailure*>(&failure) != nullptr;
        if (!options_.skip_bad && !(is_overfull && files.names.size() > 1 && !options_.needs_success)) throw;
        say(failure.what() + std::string(" It is left out."));
      }
    }
  }
}

void SourceReader::check(const std::string& source, const Snapshot& snapshot) {
  if (const std::string failure = failure_of(snapshot.process); !failure.empty()) {
    if (options_.needs_success) throw Failure(source, "Its command " + failure + ". Fix it, or pass --allow-failed.");
    if (snapshot.phases.empty()) return;
  }
  check_clock(source, snapshot.clock);
  if (options_.needs_split) check_split(source, snapshot);
}

void SourceReader::deliver(const std::string& source, Snapshot snapshot, const Visit& visit) {
  check(source, snapshot);
  if (!options_.trace) snapshot.trace.reset();
  visit(std::move(snapshot));
}

void SourceReader::check_clock(const std::string& source, const std::string& clock) {
  if (first_clock_.empty()) std::tie(first_source_, first_clock_) = std::tie(source, clock);
  const auto is_wall = [](std::string_view name) { return name == "tsc" || name == "steady"; };
  if (clock == first_clock_ || (is_wall(clock) && is_wall(first_clock_))) return;
  const std::string conflict = source + " has the " + clock + " clock and " + first_source_ + " the " + first_clock_ +
                               " clock, which measure differently.";
  if (!options_.mixed_clocks) throw Failure(conflict + " Record with one clock, or pass --mixed-clocks.");
  if (other_clocks_.insert(clock).second) say(conflict + " They are used together.");
}

}  // namespace observatory::cli
