#include "run/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <tuple>

#include "run/group_witness.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

using std::chrono::steady_clock;

/// Long enough for what the command left running to end.
constexpr std::chrono::seconds descendants_grace{2};

/// Reaps every child that has ended, and says whether `child` is among them.
bool has_ended(pid_t child, ChildOutcome& outcome) noexcept {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended != child) continue;
    outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome.exit_status = outcome.signal != 0 ? 128 + outcome.signal : WEXITSTATUS(status);
    return true;
  }
  return false;
}

bool asks_to_end(int signal) noexcept {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

}  // namespace

ChildRunner::ChildRunner() noexcept : callers_child_action_(std::signal(SIGCHLD, SIG_DFL)) {
  sigfillset(&held_);
  // Job control stops and resumes both processes by itself, and a fault is this one's own.
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&held_, own);
  sigprocmask(SIG_BLOCK, &held_, &callers_mask_);
  // Orphans become this process's children, which is how it knows of them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void ChildRunner::execute(std::vector<std::string>& command, int error_pipe) const {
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

pid_t ChildRunner::start(std::vector<std::string>& command, ChildOutcome& outcome, const std::function<void()>& prepare,
                         const std::function<void()>& forked) const {
  std::array<int, 2> errors{};
  std::array<int, 2> go{};
  const pid_t parent = getpid();
  const pid_t child = pipe2(errors.data(), O_CLOEXEC) == 0 && pipe2(go.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw Failure("cannot run " + command[0], error_text(errno));
  int error = 0;
  if (child == 0) {
    // The one signal that cannot be passed on by hand.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prepare();
    close(go[1]);
    std::ignore = read(go[0], &error, 1);
    if (getppid() != parent) _exit(failure_status);
    execute(command, errors[1]);
  }
  outcome.pid = child;
  forked();
  for (const int end : {go[0], go[1], errors[1]}) close(end);
  outcome.started = read(errors[0], &error, sizeof error) <= 0;
  close(errors[0]);
  if (!outcome.started) say("cannot run " + command[0] + ": " + error_text(error));
  return child;
}

ChildOutcome ChildRunner::run(std::vector<std::string> command, const std::function<void()>& prepare,
                              const std::function<void()>& forked) {
  ChildOutcome outcome;
  // Younger than the child, it never sees a signal that the child has missed.
  std::optional<GroupWitness> witness;
  const pid_t child = start(command, outcome, prepare, [&] {
    witness.emplace();
    forked();
  });
  while (!has_ended(child, outcome)) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&held_, &info);
    if (signal < 0 || signal == SIGCHLD) continue;
    // A terminal signals the whole group. Only a hang-up goes to the leader alone.
    const bool from_terminal =
        info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH);
    const bool child_has_it = (witness->has_seen(signal) || from_terminal) && getpgid(child) == getpgrp();
    if (!child_has_it && info.si_pid != child) kill(child, signal);
  }
  witness.reset();
  wait_for_descendants();
  return outcome;
}

ChildOutcome ChildRunner::run_apart(std::vector<std::string> command, const std::string& output,
                                    std::optional<std::chrono::milliseconds> limit) {
  const auto detach = [&] {
    setsid();
    std::signal(SIGPIPE, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
  };
  ChildOutcome outcome;
  auto deadline = limit ? steady_clock::now() + *limit : steady_clock::time_point::max();
  const pid_t child = start(command, outcome, detach, [] {});
  while (!has_ended(child, outcome)) {
    const int signal = next_signal(deadline);
    if (signal >= 0 && !asks_to_end(signal)) continue;
    outcome.timed_out = signal < 0;
    outcome.interruption = std::max(signal, 0);
    kill(-child, SIGKILL);
    deadline = steady_clock::time_point::max();
  }
  if (outcome.interruption == 0) outcome.interruption = wait_for_descendants();
  return outcome;
}

int ChildRunner::next_signal(steady_clock::time_point deadline) const noexcept {
  for (std::chrono::nanoseconds left{}; (left = deadline - steady_clock::now()).count() > 0;) {
    const timespec timeout{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
    if (const int signal = sigtimedwait(&held_, nullptr, &timeout); signal > 0) return signal;
  }
  return -1;
}

int ChildRunner::wait_for_descendants() const {
  const auto deadline = steady_clock::now() + descendants_grace;
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    const int signal = ended > 0 ? 0 : next_signal(deadline);
    if (signal >= 0 && !asks_to_end(signal)) continue;
    say("some processes are still running. They count as of now.");
    return std::max(signal, 0);
  }
  return 0;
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
