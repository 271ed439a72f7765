// Running a command as if nothing stood between it and its caller.
#pragma once

#include <chrono>
#include <csignal>
#include <string>
#include <vector>

namespace observatory::cli {

struct ChildOutcome {
  bool started = false;
  int exit_status = 0;            ///< As a shell gives it: 126 or 127 if it did not start, and 128 plus a fatal signal.
  int signal = 0;                 ///< The one that ended it, or zero.
  bool left_descendants = false;  ///< Some still run.
};

/// From its construction on, signals that would end this process are held back, so that it can clean up.
/// Threads: the process's only one.
class ChildRunner {
 public:
  ChildRunner() noexcept;

  /// Passes those signals on until the command ends. Then waits for what it left running, for `grace` at most.
  ChildOutcome run(std::vector<std::string> command, std::chrono::seconds grace);

 private:
  [[noreturn]] void execute(std::vector<std::string>& command, pid_t parent, int error_pipe) const;
  [[nodiscard]] int wait_for(pid_t child) const noexcept;
  [[nodiscard]] bool wait_for_descendants(std::chrono::seconds grace) const noexcept;

  sigset_t held_{};
  sigset_t callers_mask_{};
  void (*callers_child_action_)(int);
};

/// Ends this process by `signal`, so that its caller sees what it would have seen of the command. Leaves no core file.
void die_by(int signal) noexcept;

}  // namespace observatory::cli
