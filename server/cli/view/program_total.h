#pragma once

#include <observatory/snapshot.h>

#include <optional>
#include <vector>

namespace observatory::cli {

/// All that the programs at one address have counted, which never falls: not when one ends or restarts, and not when it
/// removes a series. Threads: one. May throw std::bad_alloc.
class ProgramTotal {
 public:
  /// Takes a snapshot that counts from the start. Says whether it is of another process than the one before.
  bool update(Snapshot now);
  /// Drops what holds only while the program runs: its threads, open calls and gauges.
  void set_unreachable();

  /// Appends snapshots whose merge is the total.
  void append_to(std::vector<Snapshot>& parts) const;

 private:
  void retire(Snapshot ended);

  std::optional<Snapshot> retired_;
  std::optional<Snapshot> current_;  ///< With the last values of the series that it no longer has.
};

}  // namespace observatory::cli
