#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>

namespace observatory::cli {

/// Tells a signal that was sent to this process's whole group from one sent to it alone, which look the same. It keeps
/// a second process in the group, with the same signals blocked, and looks at what is pending there. That process is
/// `cat` and no copy of this one, so that `pkill observatory` does not pass for a signal to the group. Threads: one.
class GroupWitness {
 public:
  GroupWitness() noexcept;
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;
  /// The process then ends by itself. The caller reaps it.
  ~GroupWitness();

  /// Whether it has got `signal` too, since this was last asked. False where there is no `cat` or no /proc.
  bool has_seen(int signal);

 private:
  /// Zero if it could not.
  [[nodiscard]] pid_t start() const noexcept;

  std::array<int, 2> input_{-1, -1};
  pid_t process_ = 0;
  std::uint64_t seen_ = 0;  ///< A bit for each signal, from 1.
};

}  // namespace observatory::cli
