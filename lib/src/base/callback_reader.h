// Lets the server take a snapshot without running the host's code on its own thread.
#pragma once

#include <observatory/detail/config.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

namespace observatory {

struct Snapshot;
struct SnapshotOptions;

namespace detail {

struct MetricEntry;

/// One live callback that a snapshot wants read.
struct CallbackReading {
  std::size_t place = 0;  ///< Of its metric among all.
  MetricEntry* metric = nullptr;
  /// Runs the host's code. Any thread may call it, even after the snapshot has ended.
  std::optional<double> (*read)(MetricEntry& metric) noexcept = nullptr;
  std::optional<double> value{};
  bool stuck = false;
};

/// Fills in each reading's `value` or `stuck`. May throw std::bad_alloc.
using CallbackReader = std::function<void(std::span<CallbackReading> readings)>;

/// snapshot(), with its callbacks read by `reader`. Threads: any.
OBS_DETAIL_API Snapshot snapshot_with(const SnapshotOptions& options, const CallbackReader& reader) noexcept;

}  // namespace detail
}  // namespace observatory
