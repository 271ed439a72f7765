// Reports: a snapshot as one string, and a dump as a snapshot again.
#pragma once

#include <observatory/detail/config.h>
#include <observatory/snapshot.h>
#include <observatory/zone.h>

#include <string>
#include <string_view>

namespace observatory {

enum class Format { tree, flat, pipeline, nvp, json, folded, trace };

struct ReportOptions {
  Format format = Format::tree;
  std::string_view filter{};  ///< As for filtered().
  bool show_hidden = false;   ///< Show names that start with `_`. JSON and traces always have them.
  bool functions = false;     ///< For Format::folded: sampled functions below their phases.
};

/// NUL-terminated text that lives as long as `zone`. Empty if memory ran out. Threads: the zone's.
[[nodiscard]] OBS_DETAIL_API std::string_view report(const Snapshot& snapshot, Zone& zone,
                                                     const ReportOptions& options) noexcept;

[[nodiscard]] inline std::string_view report(const Snapshot& snapshot, Zone& zone,
                                             Format format = Format::tree) noexcept {
  return report(snapshot, zone, ReportOptions{format});
}

/// The phases and metrics whose name contains `filter`, or matches it whole if it has a `*`. A matching phase keeps
/// its ancestors and descendants, in the trace too, and every row keeps its numbers.
[[nodiscard]] OBS_DETAIL_API Snapshot filtered(const Snapshot& snapshot, std::string_view filter) noexcept;

/// Writes now what OBSERVATORY_REPORT has written at exit. Says whether that worked, and if not leaves the cause in
/// errno: EDESTADDRREQ if the variable is not set. Threads: any, but not a signal handler.
OBS_DETAIL_API bool write_report() noexcept;

/// The same, to a path that is read as that variable's value is. A relative one starts from the current folder.
OBS_DETAIL_API bool write_report(std::string_view path) noexcept;

/// Writes the calling thread's open phases to a file descriptor, with their ages and details, and says whether that
/// worked. Threads: any, also in the handler of a crash. It allocates nothing, and keeps errno.
OBS_DETAIL_API bool write_open_phases(int descriptor) noexcept;

/// The snapshot in a dump, or why there is none. Threads: a plain value.
struct DumpResult {
  Snapshot snapshot{};  ///< Empty after an error.
  std::string error{};  ///< One line that names the cause and the place. Empty if the dump was read.

  explicit operator bool() const noexcept { return error.empty(); }
};

/// Reads what Format::json wrote, in UTF-8. Writing the result again gives the same bytes. Threads: any.
[[nodiscard]] OBS_DETAIL_API DumpResult read_dump(std::string_view text) noexcept;

}  // namespace observatory
