#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "features/waits/wait_sample.h"
#include "features/waits/wait_table.h"
#include "recorder/thread_list.h"

namespace observatory::detail {

/// Looks at the threads in rounds, and charges each blocked one with the time since the last look.
/// Threads: any, under the slow features' lock, with recording suppressed.
class WaitSampler {
 public:
  /// A thread that is in a new wait is charged with `longest_ns` at most. Says whether the kernel told of every thread.
  bool take_round(std::int64_t longest_ns);

  /// For the slow runs and incidents that have just ended.
  void remember_ended_waits();

  /// The next round charges nothing, and no thread is kept.
  void forget_threads();

  /// Gives each of these that is still where the last round found it its wait.
  void add_present_waits(std::vector<ThreadStats>& threads) const;

  [[nodiscard]] const WaitTable& table() const noexcept { return table_; }

 private:
  struct Watched {
    std::uint64_t id;
    ThreadRef thread{};  ///< Null while it records nothing.
    Stamp stamp{};       ///< The thread's last transition, its CPU time and the time, at the last look.
    std::int64_t cpu_ns = -1;
    std::int64_t looked_ns = 0;
    std::int64_t since_ns = 0;  ///< When it was first found in its wait.
    bool is_gone = false;
    std::optional<WaitSample> wait{};
    std::uint64_t untold_ns = 0;  ///< Charged to `object`, and not yet remembered for the call that it is in.
    std::string object{};
  };

  static bool has_recorded(const Watched& watched) noexcept;
  static void remember_wait(Watched& watched);
  void follow_thread_list();
  bool look_at(Watched& watched, std::int64_t now_ns, std::int64_t new_wait_ns);
  [[nodiscard]] Watched* find(std::uint64_t id) const noexcept;
  /// Null unless that thread is in the wait in which it was last found.
  [[nodiscard]] const Watched* find_blocked(std::uint64_t id) const noexcept;
  [[nodiscard]] std::uint64_t holder_of(const WaitSample& wait) const noexcept;
  [[nodiscard]] std::string object_of(const WaitSample& wait, std::uint64_t holder) const;
  [[nodiscard]] bool is_in_deadlock(std::uint64_t id) const noexcept;

  std::vector<Watched> watched_;
  std::unordered_map<std::uint64_t, Watched*> by_id_;
  std::uint64_t threads_seen_ = 0;
  std::int64_t last_round_ns_ = 0;
  std::size_t rounds_ = 0;
  std::size_t next_listing_round_ = 0;
  WaitTable table_;
};

}  // namespace observatory::detail
