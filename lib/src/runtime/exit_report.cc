#include "runtime/exit_report.h"

#include <observatory/report.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>

#include "base/duration_text.h"
#include "base/locks.h"
#include "base/no_destructor.h"
#include "format/format_names.h"
#include "format/printable.h"
#include "model/measures.h"
#include "model/tree_walk.h"
#include "platform/cancellation_guard.h"
#include "platform/output_file.h"
#include "platform/own_descriptors.h"
#include "platform/signal_frames.h"
#include "recorder/black_box.h"
#include "recorder/box/notes.h"
#include "recorder/periodic_thread.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "runtime/fork.h"
#include "runtime/report_owner.h"
#include "runtime/report_path.h"
#include "runtime/start_up.h"

namespace observatory::detail {
namespace {

constexpr std::chrono::milliseconds shortest_report_interval{10};

struct ReportRequest {
  std::string pattern;  ///< Empty for the dump beside the black box, and no other.
  std::string folder;   ///< Which a relative path is taken from. Empty if unknown.
  std::chrono::milliseconds interval{0};
  std::optional<FileIdentity> stream;  ///< What the pattern led to at the start, if it names a descriptor.
};

// What the environment asked for at the start. Never freed, so it outlives every static destructor.
const ReportRequest* exit_request = nullptr;
constinit bool dumps_have_trace = false;
constinit std::optional<FileIdentity> first_stderr;
constinit ReportOwner report_owner;

/// Keeps a periodic report from replacing a later one. Each process has its own.
struct ReportOrder {
  std::atomic<std::uint64_t> written_by_host{0};
  std::atomic<bool> exiting{false};
  std::atomic<bool> has_named_command{false};
  // Under the report lock.
  int last_periodic_error = 0;
  std::map<std::string, std::string>* own_files = nullptr;  ///< What each path with `%p` has become.
  const void* parents_files = nullptr;                      ///< So that no leak checker blames the host.
};
constinit NoDestructor<ReportOrder> report_order;

/// A host may close a descriptor and get its number again for a data file or a socket, which no report belongs in.
bool is_still(const std::optional<FileIdentity>& at_start, const std::optional<FileIdentity>& now) noexcept {
  return now && (now == at_start || now->is_device);
}

void say(std::string_view text) noexcept {
  with_hosts_descriptors([&] {
    if (is_still(first_stderr, identify_file(standard_error))) write_quietly(standard_error, text);
  });
}

void complain(const std::string& line) { say("observatory: " + printable(line) + '\n'); }

std::string path_from(const std::string& folder, const std::string& path) {
  return path.starts_with('/') ? path : folder + '/' + path;
}

/// Nothing for a pattern that names no descriptor.
std::optional<FileIdentity> stream_named(const std::string& pattern, const std::string& folder) {
  if (pattern == "-") return identify_file(standard_error);
  const std::string path = path_from(folder, pattern);
  return names_a_descriptor(path) ? identify_file(path.c_str()) : std::nullopt;
}

/// A process keeps its id across exec(), and ids repeat. So a path with `%p` passes over files that others wrote.
std::string own_file(const std::string& path) {
  if (report_order->own_files == nullptr) report_order->own_files = new std::map<std::string, std::string>;
  std::string& file = (*report_order->own_files)[path];
  for (unsigned number = 1; file.empty(); ++number) {
    if (std::string next = with_number(path, number); !identify_file(next.c_str())) file = std::move(next);
  }
  return file;
}

void complain_of_failure(const ReportPath& to, int error) {
  complain("cannot write the report to " + to.path + ": " + std::generic_category().message(error));
}

/// Zero, or the errno of the failure. Under the report lock.
int deliver_report(const Snapshot& last, const ReportPath& to, const std::string& folder) {
  Zone zone;
  const std::string_view text = report(last, zone, to.format);
  if (last.clock.empty() || is_failed_report(text, to.format)) return ENOMEM;
  if (to.path == "-") return write_quietly(standard_error, text);
  if (!to.path.starts_with('/') && folder.empty()) return ENOENT;
  const std::string path = path_from(folder, to.path);
  const int error = replace_file(to.is_per_process && !names_a_descriptor(path) ? own_file(path) : path, text);
  if (error == 0 && !to.needs_command.empty() && !report_order->has_named_command.exchange(true)) {
    complain("wrote a dump instead of " + to.needs_command + ". For that, run: observatory report " + to.path + " -o " +
             to.needs_command);
  }
  return error;
}

/// The same for the dump beside the black box.
int deliver_box_dump(const Snapshot& last) {
  Zone zone;
  const std::string_view text = report(last, zone, Format::json);
  if (last.clock.empty() || is_failed_report(text, Format::json)) return ENOMEM;
  return wants_black_box() ? replace_private_file(black_box_dump_path(), text) : ESRCH;
}

ReportPath requested_path(const ProcessInfo& process) {
  if (exit_request->pattern.empty()) return {black_box_dump_path(), Format::json, true};
  return resolve_report_path(exit_request->pattern, process);
}

/// The same for the report that the environment asked for.
int deliver_requested_report(const Snapshot& last, const ReportPath& to) {
  if (exit_request->pattern.empty()) return deliver_box_dump(last);
  const std::optional<FileIdentity> stream = stream_named(exit_request->pattern, exit_request->folder);
  return stream && !is_still(exit_request->stream, stream) ? EBADF : deliver_report(last, to, exit_request->folder);
}

SnapshotOptions options_for(std::string_view pattern, bool callbacks) noexcept {
  return {.callbacks = callbacks, .trace = extension_of(pattern) == "trace" || dumps_have_trace};
}

/// Unless it `is_requested` by the environment, a relative path is taken from the current folder.
bool write_report_now(std::string_view pattern, bool is_requested) noexcept {
  int error = EDEADLK;
  if (!is_reentered("write_report()") && may_allocate_for("write_report()")) {
    const Snapshot now = snapshot(options_for(pattern, true));
    const SuppressRecording suppress;
    const CancellationGuard cancellation_guard;
    error = unless_out_of_memory(ENOMEM, [&] {
      const ReportPath to = is_requested ? requested_path(now.process) : resolve_report_path(pattern, now.process);
      const std::lock_guard lock(locks->report);
      if (!is_requested) return deliver_report(now, to, current_folder());
      ++report_order->written_by_host;
      return deliver_requested_report(now, to);
    });
  }
  if (error != 0) errno = error;
  return error == 0;
}

bool has_own_path() noexcept {
  if (exit_request->pattern.empty()) return wants_black_box();
  return report_owner.is_first() || exit_request->pattern.find("%p") != std::string::npos;
}

void write_periodic_report() noexcept {
  const bool has_taken_over = report_owner.is_daemon() && report_owner.has_outlived_parent();
  if (report_order->exiting || !(has_own_path() || has_taken_over)) return;
  const std::uint64_t written_before = report_order->written_by_host;
  // A callback could hang, or read what static destructors are destroying.
  Snapshot taken = snapshot(options_for(exit_request->pattern, false));
  const SuppressRecording suppress;
  // Freed while recording is suppressed, or a host that records in its allocator would count this thread as its own.
  const Snapshot now = std::move(taken);
  try_allocating([&] {
    const std::lock_guard lock(locks->report);
    if (report_order->exiting || report_order->written_by_host != written_before) return;
    const ReportPath to = requested_path(now.process);
    const int error = deliver_requested_report(now, to);
    if (std::exchange(report_order->last_periodic_error, error) != error && error != 0) complain_of_failure(to, error);
  });
}

constinit PeriodicThread report_thread("obs-report-file", []() noexcept {
  // A path of the user's may name a descriptor.
  exit_request->pattern.empty() ? with_own_descriptors(write_periodic_report) : write_periodic_report();
});

// Whether the last report may replace a file. A process that has recorded nothing has no claim to one.
constinit bool last_report_replaces = false;

bool has_last_report() noexcept {
  return !exit_request->pattern.empty() && (has_own_path() || report_owner.is_daemon());
}

/// A process that has changed its user or its root may have no way to the folder any more. Its box then stays.
void replace_black_box(const Snapshot& last) {
  const int error = deliver_box_dump(last);
  if (error == 0) return remove_black_box();
  if (has_whole_black_box() || error == report_order->last_periodic_error) return;
  complain_of_failure({black_box_dump_path(), Format::json, true}, error);
}

void write_last_report() noexcept {
  // A callback may read what static destructors have already destroyed.
  Snapshot last = snapshot(options_for(exit_request->pattern, false));
  last.process.ended = Ended::exit;
  const SuppressRecording suppress;
  try {
    const std::lock_guard lock(locks->report);
    if (wants_black_box()) replace_black_box(last);
    if (!has_last_report()) return;
    const ReportPath to = resolve_report_path(exit_request->pattern, last.process);
    const std::string file = path_from(exit_request->folder, to.path);
    if (!last_report_replaces && (to.path == "-" || identify_file(file.c_str()))) return;
    const int error = deliver_requested_report(last, to);
    if (error != 0 && error != report_order->last_periodic_error) complain_of_failure(to, error);
  } catch (...) {
    say("observatory: cannot write the report: out of memory\n");
  }
}

/// Zero for none.
std::chrono::milliseconds interval_from_environment(bool has_path) {
  const std::string_view text = environment_variable("OBSERVATORY_REPORT_EVERY");
  if (text.empty() || text == "0") return {};
  const std::chrono::milliseconds interval = parse_duration(text).value_or(std::chrono::milliseconds(0));
  if (has_path && interval >= shortest_report_interval) return interval;
  // Not only among the problems, since the report that lists them may now never be written.
  const char* remedy = has_path ? "Use 10ms or more, such as 5s or 1m." : "Set OBSERVATORY_REPORT too.";
  const std::string setting = "OBSERVATORY_REPORT_EVERY=" + std::string(text);
  record_problem(ProblemKind::bad_setting, setting, remedy);
  complain(setting + " is ignored. " + remedy);
  return {};
}

}  // namespace

void write_exit_report() noexcept {
  if (exit_request == nullptr) return;
  const CancellationGuard no_cancellation;
  report_order->exiting = true;
  mark_black_box_exited();
  if (!has_last_report() && !wants_black_box()) return;
  last_report_replaces = has_own_path() || report_owner.has_recorded();
  if (!SuppressRecording::active() && !stack_has_signal_frame()) return write_last_report();
  if (run_apart_from_host(write_last_report)) return;
  say("observatory: cannot write the report: exit() was called while the allocator or the library was locked\n");
}

void resume_reports() noexcept { report_order->exiting = false; }
void stop_reports() noexcept { report_thread.stop(); }

void arm_exit_report() noexcept {
  const SuppressRecording suppress;
  first_stderr = identify_file(standard_error);
  try {
    dumps_have_trace = environment_variable("OBSERVATORY_REPORT_TRACE") == "1";
    const std::string pattern(environment_variable("OBSERVATORY_REPORT"));
    const bool has_path = !pattern.empty() || wants_black_box();
    const std::chrono::milliseconds interval = interval_from_environment(has_path);
    if (!has_path) return;
    report_owner.start();
    const std::string folder = current_folder();
    exit_request = pattern.empty()
                       ? new ReportRequest{"", "", interval, std::nullopt}
                       : new ReportRequest{with_copy_number(pattern), folder, interval, stream_named(pattern, folder)};
    std::atexit(write_exit_report);
  } catch (...) {
    say("observatory: OBSERVATORY_REPORT is ignored: out of memory\n");
  }
}

void start_reports() noexcept {
  if (exit_request == nullptr || report_order->exiting) return;
  report_owner.set_has_recorded();
  if (exit_request->interval.count() == 0 || report_thread.start(exit_request->interval)) return;
  record_problem(ProblemKind::thread_failed, "obs-report-file", "the report is written only at exit");
}

void note_baseline(const Snapshot& baseline) {
  static constinit box::Note* note = nullptr;
  if (box::header == nullptr) return;
  // The dump's writer recurses, and reset() must fit a small stack. So each row is at the top, named by its id.
  Snapshot flat{.clock = baseline.clock,
                .elapsed_ns = baseline.elapsed_ns,
                .resets = baseline.resets,
                .metrics = baseline.metrics,
                .outside_ns = baseline.outside_ns};
  for (const std::vector<PhaseStats>* siblings : sibling_lists(baseline.phases)) {
    for (const PhaseStats& phase : *siblings) {
      flat.phases.push_back({.name = std::to_string(phase.id),
                             .duration = phase.duration,
                             .memory = phase.memory,
                             .counters = phase.counters});
      for (const Measure& row : measures) {
        if (row.field.get(phase)) row.field.set(flat.phases.back(), row.value(phase));
      }
    }
  }
  Zone zone;
  const std::string_view text = report(flat, zone, Format::json);
  box::write_note(note, box::NoteKind::baseline, [&](box::Fields& fields) { fields.text(text); });
}

void restart_reports_in_child() noexcept {
  if (exit_request == nullptr) return;
  report_owner.enter_child();
  report_thread.forget();
  // Its own paths differ from its parent's, but a change of that table may have been under way.
  new (&*report_order) ReportOrder{.parents_files = report_order->own_files};
}

}  // namespace observatory::detail

namespace observatory {

bool write_report() noexcept {
  if (!detail::SuppressRecording::active()) {
    const detail::SuppressRecording suppress;
    detail::start_up();
  }
  const detail::ReportRequest* request = detail::exit_request;
  if (request != nullptr) return detail::write_report_now(request->pattern, true);
  errno = EDESTADDRREQ;
  return false;
}

bool write_report(std::string_view path) noexcept {
  if (!path.empty() && path.find('\0') == std::string_view::npos) return detail::write_report_now(path, false);
  errno = path.empty() ? ENOENT : EINVAL;
  return false;
}

}  // namespace observatory
