// Running a command as if nothing stood between it and its caller.
#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace observatory::cli {

struct ChildOutcome {
  bool started = false;
  pid_t pid = 0;
  int exit_status = 0;     ///< As a shell gives it: 126 or 127 if it did not start, and 128 plus a fatal signal.
  int signal = 0;          ///< The one that ended it, or zero.
  bool timed_out = false;  ///< It was killed for that.
  int interruption = 0;    ///< The signal that asked this process to end meanwhile, or zero.
};

/// From its construction on, signals that would end this process are held back, so that it can clean up.
/// Threads: the process's only one.
class ChildRunner {
 public:
  ChildRunner() noexcept;

  /// Passes those signals on until the command ends. Then waits a little for what it left running.
  /// `prepare` runs in the child and `forked` here, both before the command does.
  ChildOutcome run(std::vector<std::string> command, const std::function<void()>& prepare,
                   const std::function<void()>& forked);

  /// Likewise, but in a session of its own, with no input, and with its output in a new file. All of that session's
  /// group is killed after `limit`, or when a signal asks this process to end.
  ChildOutcome run_apart(std::vector<std::string> command, const std::string& output,
                         std::optional<std::chrono::milliseconds> limit);

 private:
  /// The child calls `prepare` first. The parent calls `forked` before the child goes on.
  pid_t start(std::vector<std::string>& command, ChildOutcome& outcome, const std::function<void()>& prepare,
              const std::function<void()>& forked) const;
  [[noreturn]] void execute(std::vector<std::string>& command, int error_pipe) const;
  /// Gives a held signal, or a negative number once the deadline has passed.
  [[nodiscard]] int next_signal(std::chrono::steady_clock::time_point deadline) const noexcept;
  /// Gives the signal that cut the wait short, or zero.
  int wait_for_descendants() const;

  sigset_t held_{};
  sigset_t callers_mask_{};
  void (*callers_child_action_)(int);
};

/// Ends this process by `signal`, so that its caller sees what it would have seen of the command. Leaves no core file.
void die_by(int signal) noexcept;

}  // namespace observatory::cli
