#include "run/group_witness.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <string>
#include <utility>

namespace observatory::cli {
namespace {

std::uint64_t pending_signals(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::uint64_t pending = 0;
  for (std::string word; status >> word;) {
    if (word == "ShdPnd:") status >> std::hex >> pending;
  }
  return pending;
}

}  // namespace

GroupWitness::GroupWitness() noexcept {
  if (pipe2(input_.data(), O_CLOEXEC) == 0) process_ = start();
}

GroupWitness::~GroupWitness() {
  for (const int end : input_) close(end);
}

pid_t GroupWitness::start() const noexcept {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input_[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  std::string name = "cat";
  const std::array<char*, 2> arguments{name.data(), nullptr};
  // It inherits the caller's blocked signals.
  pid_t process = 0;
  const int error = posix_spawn(&process, "/bin/cat", &files, nullptr, arguments.data(), &arguments[1]);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? process : 0;
}

bool GroupWitness::has_seen(int signal) {
  // The kernel signals a group's newest members first, so the witness has by now whatever this process has.
  if (process_ != 0 && pending_signals(process_) != 0) {
    // A pending signal stays so, and would hide the next of its kind.
    const pid_t old = std::exchange(process_, start());
    seen_ |= pending_signals(old);
    kill(old, SIGKILL);
  }
  const std::uint64_t bit = std::uint64_t{1} << static_cast<unsigned>(signal - 1);
  return (std::exchange(seen_, seen_ & ~bit) & bit) != 0;
}

}  // namespace observatory::cli
