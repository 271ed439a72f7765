#include "runtime/exit_report.h"

#include <observatory/report.h>

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <string>
#include <system_error>

#include "format/printable.h"
#include "record/signal_handlers.h"
#include "record/suppress_recording.h"
#include "registry/copy_number.h"
#include "runtime/output_file.h"

namespace observatory::detail {
namespace {

struct ExitRequest {
  std::string pattern;  ///< OBSERVATORY_REPORT as it was at the start.
  std::string folder;   ///< Where the process started, which a relative path is taken from. Empty if unknown.
  pid_t pid;            ///< Any other process that gets here is a forked child.
};

// Never freed, so it outlives every static destructor.
const ExitRequest* exit_request = nullptr;

Format format_for_extension(std::string_view path) noexcept {
  if (path.ends_with(".json")) return Format::json;
  if (path.ends_with(".flat")) return Format::flat;
  if (path.ends_with(".pipeline")) return Format::pipeline;
  if (path.ends_with(".nvp")) return Format::nvp;
  return path.ends_with(".folded") ? Format::folded : Format::tree;
}

std::string with_process_id(std::string path) {
  const std::string pid = std::to_string(::getpid());
  for (std::size_t at = path.find("%p"); at != std::string::npos; at = path.find("%p", at)) path.replace(at, 2, pid);
  return path;
}

/// Each separate copy of the library after the first writes a file of its own: stats.json, stats.2.json.
std::string with_copy_number(std::string path) {
  if (copy_number == 0 || path == "-" || path.starts_with("/dev/") || path.starts_with("/proc/")) return path;
  const std::size_t extension = path.find_last_of("./");
  const bool has_extension = extension != std::string::npos && path[extension] == '.';
  return path.insert(has_extension ? extension : path.size(), '.' + std::to_string(copy_number + 1));
}

/// Zero, or the errno of the failure.
int deliver_report(const Snapshot& last, const std::string& path, const std::string& folder) {
  const Format format = format_for_extension(path);
  Zone zone;
  const std::string_view text = report(last, zone, format);
  // Only these two formats have nothing to say about an empty snapshot.
  if (text.empty() && format != Format::nvp && format != Format::folded) return ENOMEM;
  if (path == "-") return write_quietly(STDERR_FILENO, text);
  if (path.starts_with('/')) return replace_file(path, text);
  return folder.empty() ? ENOENT : replace_file(folder + '/' + path, text);
}

/// Empty if it is unknown.
std::string current_folder() {
  const std::unique_ptr<char, void (*)(void*)> folder(::getcwd(nullptr, 0), std::free);
  return folder ? folder.get() : "";
}

/// `deliver(snapshot)` gives zero or an errno, and runs with recording suppressed.
template <class Deliver>
bool write_report_now(Deliver deliver) noexcept {
  int error = EDEADLK;
  if (!is_reentered("write_report()") && may_allocate_for("write_report()")) {
    const Snapshot now = snapshot();
    const SuppressRecording suppress;
    error = now.clock.empty() ? ENOMEM : unless_out_of_memory(ENOMEM, [&] { return deliver(now); });
  }
  if (error != 0) errno = error;
  return error == 0;
}

void write_exit_report() noexcept {
  const ExitRequest& request = *exit_request;
  if (::getpid() != request.pid && request.pattern.find("%p") == std::string::npos) return;
  if (SuppressRecording::active()) {
    write_quietly(STDERR_FILENO, "observatory: cannot write the report: exit() interrupted the library\n");
    return;
  }
  // A callback may read what static destructors have already destroyed.
  const Snapshot last = snapshot({.callbacks = false});
  const SuppressRecording suppress;
  try {
    const std::string path = with_copy_number(with_process_id(request.pattern));
    const int error = deliver_report(last, path, request.folder);
    if (error == 0) return;
    write_quietly(STDERR_FILENO, "observatory: cannot write the report to " + printable(path) + ": " +
                                     std::generic_category().message(error) + '\n');
  } catch (...) {
    write_quietly(STDERR_FILENO, "observatory: cannot write the report: out of memory\n");
  }
}

}  // namespace

void arm_exit_report() noexcept {
  // Null in a set-uid program, whose caller could otherwise have it overwrite any file.
  const char* pattern = secure_getenv("OBSERVATORY_REPORT");
  if (pattern == nullptr || *pattern == '\0' || exit_request != nullptr) return;
  const SuppressRecording suppress;
  try {
    exit_request = new ExitRequest{pattern, current_folder(), ::getpid()};
    std::atexit(write_exit_report);
  } catch (...) {
    write_quietly(STDERR_FILENO, "observatory: OBSERVATORY_REPORT is ignored: out of memory\n");
  }
}

}  // namespace observatory::detail

namespace observatory {

bool write_report() noexcept {
  return detail::write_report_now([](const Snapshot& now) {
    const detail::ExitRequest* request = detail::exit_request;
    if (request == nullptr) return EDESTADDRREQ;
    return detail::deliver_report(now, detail::with_copy_number(detail::with_process_id(request->pattern)),
                                  request->folder);
  });
}

bool write_report(std::string_view path) noexcept {
  return detail::write_report_now([path](const Snapshot& now) {
    if (path.empty() || path.find('\0') != std::string_view::npos) return path.empty() ? ENOENT : EINVAL;
    return detail::deliver_report(now, detail::with_process_id(std::string(path)), detail::current_folder());
  });
}

}  // namespace observatory
