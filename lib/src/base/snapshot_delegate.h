// Lets the server take a snapshot without running the host's code on its own thread.
#pragma once

#include <observatory/detail/config.h>

#include <optional>
#include <span>

namespace observatory::detail {

struct MetricEntry;

/// One live callback that a snapshot wants read.
struct CallbackReading {
  const void* identity = nullptr;  ///< The same for as long as the callback lives.
  MetricEntry* metric = nullptr;
  /// Runs the host's code. Any thread may call it, even after the snapshot has ended.
  std::optional<double> (*read)(MetricEntry& metric) noexcept = nullptr;
  std::optional<double> value{};
  bool stuck = false;
};

/// Threads: the one that takes the snapshot.
class SnapshotDelegate {
 public:
  virtual ~SnapshotDelegate() = default;

  /// If not, Snapshot::metrics stays empty.
  [[nodiscard]] virtual bool wants_metrics() const noexcept = 0;
  /// If not, Snapshot::threads stays empty, which saves several system calls for each thread.
  [[nodiscard]] virtual bool wants_threads() const noexcept = 0;
  /// Fills in `value` or `stuck`. May throw std::bad_alloc.
  virtual void read_callbacks(std::span<CallbackReading> readings) = 0;
};

/// That of this thread's snapshots. Null for none.
OBS_DETAIL_API SnapshotDelegate*& snapshot_delegate() noexcept;

}  // namespace observatory::detail
