#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace observatory::cli {

/// One moment on each clock that a process of this machine may follow.
struct Moment {
  static Moment now() noexcept;

  std::uint64_t ticks = 0;
  std::int64_t steady_ns = 0;
  std::int64_t unix_ns = 0;
};

struct BoxReading {
  bool is_running = false;
  /// When the process is known to have been alive. Without it, its phases count up to its last record.
  std::optional<Moment> alive_at{};
  bool trace = true;
};

/// The kind of problem which says that a profiled process has been read without what profiling found.
inline constexpr std::string_view unprofiled_box_kind = "black_box_unprofiled";

/// What a black box holds. Nothing for a child of fork() that has recorded nothing. `bytes` are aligned to a word.
/// Throws a BadBox. Threads: any.
std::optional<Snapshot> read_black_box(std::string_view bytes, const BoxReading& reading = {});

}  // namespace observatory::cli
