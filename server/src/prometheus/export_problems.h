#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace observatory::server_detail {

inline constexpr std::string_view stuck_kind = "callback_stuck";

/// What an export had to rename or leave out: one entry for each kind, naming the first case and counting all.
/// Threads: one.
class ExportProblems {
 public:
  /// `left_out` and `holder` are descriptions, such as `Metric "a.b"`.
  void name_collision(std::string_view left_out, std::string_view holder, std::string_view name, bool with_host);
  void label_renamed(std::string_view owner, std::string_view label, std::string_view name, bool of_host);
  void host_series_repeated(std::string_view metric);
  void host_collect_failed(std::size_t index);
  void host_collect_stuck(std::size_t index);

  /// Those that the program's own metrics and the options cause.
  [[nodiscard]] const std::vector<Problem>& own() const noexcept { return own_; }
  /// Those that involve the host's collectables.
  [[nodiscard]] const std::vector<Problem>& host() const noexcept { return host_; }
  /// Apart from the others, because the core counts this kind too.
  [[nodiscard]] const std::optional<Problem>& stuck() const noexcept { return stuck_; }

 private:
  std::vector<Problem> own_;
  std::vector<Problem> host_;
  std::optional<Problem> stuck_;
};

/// By all exports so far. /metrics adds it to the core's count, which must not fall when a collectable recovers.
std::uint64_t collectables_found_stuck() noexcept;

/// `what "name"`, fit for a problem's message whatever bytes the name has.
std::string describe(std::string_view what, std::string_view name);

}  // namespace observatory::server_detail
