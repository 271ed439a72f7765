#include "run/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "terminal/messages.h"

namespace observatory::cli {

ChildRunner::ChildRunner() noexcept : callers_child_action_(std::signal(SIGCHLD, SIG_DFL)) {
  sigfillset(&held_);
  // Job control stops and resumes both processes by itself, and a fault is this one's own.
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&held_, own);
  sigprocmask(SIG_BLOCK, &held_, &callers_mask_);
  // Orphans become this process's children, which is how it knows of them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void ChildRunner::execute(std::vector<std::string>& command, pid_t parent, int error_pipe) const {
  // The one signal that cannot be passed on by hand.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(failure_status);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::signal(SIGCHLD, callers_child_action_);
  sigprocmask(SIG_SETMASK, &callers_mask_, nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  [[maybe_unused]] const ssize_t written = write(error_pipe, &error, sizeof error);
  _exit(error == ENOENT ? 127 : 126);
}

ChildOutcome ChildRunner::run(std::vector<std::string> command, std::chrono::seconds grace) {
  std::array<int, 2> error_pipe{};
  const pid_t parent = getpid();
  const pid_t child = pipe2(error_pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw Failure("cannot run " + command[0], error_text(errno));
  if (child == 0) execute(command, parent, error_pipe[1]);
  close(error_pipe[1]);
  int error = 0;
  ChildOutcome outcome{.started = read(error_pipe[0], &error, sizeof error) <= 0};
  close(error_pipe[0]);
  if (!outcome.started) say("cannot run " + command[0] + ": " + error_text(error));
  const int status = wait_for(child);
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.exit_status = outcome.signal != 0 ? 128 + outcome.signal : WEXITSTATUS(status);
  outcome.left_descendants = !wait_for_descendants(grace);
  return outcome;
}

int ChildRunner::wait_for(pid_t child) const noexcept {
  for (;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) return status;
    }
    siginfo_t info{};
    const int signal = sigwaitinfo(&held_, &info);
    if (signal < 0 || signal == SIGCHLD) continue;
    // A terminal signals the whole group, so the command has that one already. Only a hang-up goes to the leader alone.
    const bool from_terminal =
        info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH);
    if (from_terminal ? getpgid(child) != getpgrp() : info.si_pid != child) kill(child, signal);
  }
}

bool ChildRunner::wait_for_descendants(std::chrono::seconds grace) const noexcept {
  const auto deadline = std::chrono::steady_clock::now() + grace;
  for (;;) {
    const pid_t ended = waitpid(-1, nullptr, WNOHANG);
    if (ended < 0) return true;
    if (ended > 0) continue;
    const std::chrono::nanoseconds left = deadline - std::chrono::steady_clock::now();
    if (left.count() <= 0) return false;
    const timespec timeout{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
    const int signal = sigtimedwait(&held_, nullptr, &timeout);
    if (signal == SIGINT || signal == SIGTERM) return false;
  }
}

void die_by(int signal) noexcept {
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

}  // namespace observatory::cli
