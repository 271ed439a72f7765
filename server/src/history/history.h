// The recent past, kept so that a page opened after a spike still shows it.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace observatory::server_detail {

/// The last ten minutes in steps of one add() each; coarser, then shorter, where that needs more than `max_bytes`.
/// Times are milliseconds since the process started. Threads: any. The queries throw std::bad_alloc.
class History {
 public:
  explicit History(std::size_t max_bytes);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  /// Takes a snapshot that counts from the start of the process.
  void add(const Snapshot& snapshot) noexcept;
  /// Whether the last add() alone did not fit, so that nothing is kept.
  [[nodiscard]] bool is_too_large() const;

  /// The last sample at or before `ms`, or the first one at or after it, or else the nearest. Nothing while too large.
  [[nodiscard]] std::optional<Snapshot> at(std::uint64_t ms, bool after) const;
  /// As in replies.h.
  [[nodiscard]] std::string timeline_json(std::uint64_t since_ms) const;
  [[nodiscard]] std::string trends_json(const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) const;
  [[nodiscard]] std::string durations_json(const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace observatory::server_detail
