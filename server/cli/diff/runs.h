#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace observatory::cli {

enum class Side : std::uint8_t { before, after };

/// Something that each side has.
template <class Value>
struct BySide {
  Value before{};
  Value after{};

  Value& operator[](Side side) noexcept { return side == Side::before ? before : after; }
  const Value& operator[](Side side) const noexcept { return side == Side::before ? before : after; }
};

/// What is compared. A path's amount of it leaves out its children's.
enum class Quantity : std::uint8_t {
  time,        ///< Self time, and time suspended in a task.
  computing,   ///< The part of self time that was measured to be computing.
  bytes,       ///< Allocated: on the heap where that is sampled, else as the program reports them.
  live_bytes,  ///< Of the sampled heap, at the end of a run.
};

inline bool is_bytes(Quantity quantity) noexcept { return quantity >= Quantity::bytes; }

struct RunSelection {
  Quantity quantity = Quantity::time;
  std::string filter{};  ///< Only the phases that match it count, with those inside them.
  bool outside = true;   ///< Whether the time outside every phase counts, if there is no filter.
};

/// One path in one run.
struct PathFigures {
  std::size_t run = 0;
  double amount = 0;
  double calls = 0;  ///< Open ones included, since their time is.
};

using Path = std::vector<std::string>;

struct PathRuns {
  Path path{};
  std::size_t parent = 0;
  BySide<std::vector<PathFigures>> runs{};               ///< Only those in which it ran.
  std::map<std::string, BySide<double>> functions_ns{};  ///< Each one's own sampled time, summed over the runs.
  BySide<bool> is_marked_idle{};
  BySide<std::vector<PathFigures>> idle_runs{};  ///< An idle path has these in place of `runs`.

  /// In any run, so that marking it as idle is no gain.
  [[nodiscard]] bool is_idle() const noexcept { return is_marked_idle.before || is_marked_idle.after; }
};

/// What a comparison needs of each run. Threads: one.
class Runs {
 public:
  /// The test looks at every pair of runs.
  static constexpr std::size_t most_per_side = 2000;

  explicit Runs(RunSelection selection = {});

  /// Throws a Failure past that limit.
  void add(Side side, const Snapshot& run);

  [[nodiscard]] const RunSelection& selection() const noexcept { return selection_; }
  /// Parents come first. The very first is the root, which has the time outside every phase.
  [[nodiscard]] const std::vector<PathRuns>& paths() const noexcept { return paths_; }
  [[nodiscard]] std::size_t count(Side side) const noexcept { return spans_ns_[side].size(); }
  /// How long each run took by the wall clock.
  [[nodiscard]] const BySide<std::vector<double>>& spans_ns() const noexcept { return spans_ns_; }
  /// Whether any run of the side has an amount in a phase.
  [[nodiscard]] bool has_phases(Side side) const noexcept { return has_phases_[side]; }
  /// Whether functions were sampled in every run.
  [[nodiscard]] bool has_functions() const noexcept { return has_functions_; }
  [[nodiscard]] std::size_t failed() const noexcept { return failed_; }
  /// The same runs by their live bytes, if these are by allocated bytes of a sampled heap. Else null.
  [[nodiscard]] const Runs* by_live_bytes() const noexcept {
    return by_live_bytes_.empty() ? nullptr : by_live_bytes_.data();
  }

 private:
  /// Gives the amount in these phases and their descendants.
  double add_level(Side side, const Snapshot& run, const std::vector<PhaseStats>& phases, std::size_t parent,
                   bool selected);
  [[nodiscard]] double idle_amount_in_newest(Side side) const noexcept;
  void add_figures(Side side, PathRuns& path, double amount, double calls, const std::vector<FunctionStats>& functions);

  RunSelection selection_;
  std::vector<PathRuns> paths_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> places_;  ///< By the parent's place and the name.
  BySide<std::vector<double>> spans_ns_;
  BySide<bool> has_phases_;
  bool has_functions_ = true;
  std::size_t failed_ = 0;
  std::vector<Runs> by_live_bytes_;
};

}  // namespace observatory::cli
