// What the text reports list, once hidden names are taken out.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace observatory::detail {

/// The label that each text report carries under the sampled clock.
inline constexpr std::string_view estimates_label = "times are estimates";

/// Why a row has no peak.
inline constexpr std::string_view freed_elsewhere_note = "no peak: other threads free this memory";

/// The placeholder for a hidden name.
inline constexpr std::string_view masked_name = "(hidden)";

struct OutlineRow {
  const PhaseStats* phase = nullptr;
  std::size_t depth = 0;  ///< Zero at the top.
  /// A hidden phase that is listed only because a visible one is inside it.
  bool masked = false;
  double unlisted_ns = 0;  ///< The totals of its children that are hidden and not listed.

  [[nodiscard]] std::string_view name() const noexcept;
};

/// A view of a snapshot, which must outlive it. Threads: one.
class Outline {
 public:
  /// Lists `shown`, which is `whole` or what a filter left of it.
  Outline(const Snapshot& shown, const Snapshot& whole, bool show_hidden);

  [[nodiscard]] const Snapshot& snapshot() const noexcept { return shown_; }
  /// Each parent before its children, siblings in the order first recorded.
  [[nodiscard]] const std::vector<OutlineRow>& rows() const noexcept { return rows_; }
  [[nodiscard]] bool hides(std::string_view name) const noexcept { return !show_hidden_ && name.starts_with('_'); }
  /// `name`, or the placeholder if it is hidden.
  [[nodiscard]] std::string_view mask(std::string_view name) const noexcept;
  [[nodiscard]] bool estimated() const noexcept { return shown_.clock == "sampled"; }
  [[nodiscard]] Unit unit_of(std::string_view counter) const noexcept;
  [[nodiscard]] std::size_t hidden_phases() const noexcept { return hidden_phases_; }

  /// These cover all phases, listed or not, so that a filter changes no share.
  [[nodiscard]] double whole_ns() const noexcept { return whole_ns_; }
  [[nodiscard]] double idle_ns() const noexcept { return idle_ns_; }
  [[nodiscard]] double whole_calls() const noexcept { return whole_calls_; }

  /// The self time of idle phases in a shown phase and below it.
  [[nodiscard]] double idle_ns_in(const PhaseStats& phase) const noexcept;
  /// Some time, of which `idle_ns` is idle, as a share of all that is not: "12.5%", or "idle" if nothing is left.
  [[nodiscard]] std::string share_of(double ns, double idle_ns) const;

 private:
  /// Gives the idle time in `all`, and notes that of each of them that is among `shown`.
  double note_idle(const std::vector<PhaseStats>& all, const std::vector<PhaseStats>* shown);
  /// Appends a row for each phase that is shown. Gives the total time of the others.
  double list(const std::vector<PhaseStats>& phases, std::size_t depth);

  const Snapshot& shown_;
  bool show_hidden_;
  std::vector<OutlineRow> rows_;
  std::unordered_map<std::string_view, Unit> counter_units_;  ///< Only of those that have one.
  std::size_t hidden_phases_ = 0;
  std::unordered_map<const PhaseStats*, double> idle_ns_in_;  ///< Only of those that have any.
  double whole_ns_ = 0;
  double idle_ns_ = 0;
  double whole_calls_;
};

}  // namespace observatory::detail
