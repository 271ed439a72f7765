// Times short programs, from their start to their exit.
//
//   launches ROUNDS KEY PROGRAM [KEY PROGRAM...]
//
// A KEY may go on with a colon and a variable for its program's environment, as in `on:NAME=VALUE`.
// Each round runs every program once, starting with a different one. It prints each one's median, in milliseconds.
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

struct Program {
  const char* key;
  char* path;
  std::array<char*, 2> environment{};
  std::vector<double> wall_ms{};
  std::vector<double> cpu_ms{};
};

double ms_of(timeval time) { return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_usec) / 1e3; }

bool launch(Program& program, const posix_spawn_file_actions_t& actions) {
  const std::array<char*, 2> arguments{program.path, nullptr};
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  const auto start = std::chrono::steady_clock::now();
  if (posix_spawn(&child, program.path, &actions, nullptr, arguments.data(), program.environment.data()) != 0)
    return false;
  if (wait4(child, &status, 0, &usage) != child || status != 0) return false;
  program.wall_ms.push_back(
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  program.cpu_ms.push_back(ms_of(usage.ru_utime) + ms_of(usage.ru_stime));
  return true;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc >= 4 && argc % 2 == 0 ? std::stoi(argv[1]) : 0;
  if (rounds <= 0) {
    std::fputs("Usage: launches ROUNDS KEY PROGRAM [KEY PROGRAM...]\n", stderr);
    return 2;
  }
  std::vector<Program> programs;
  for (int i = 2; i < argc; i += 2) {
    char* variable = std::strchr(argv[i], ':');
    if (variable != nullptr) *variable++ = '\0';
    programs.push_back({argv[i], argv[i + 1], {variable}});
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      Program& program = programs[(round + i) % programs.size()];
      if (launch(program, actions)) continue;
      std::fprintf(stderr, "launches: %s failed\n", program.path);
      return 1;
    }
  }
  for (const Program& program : programs) {
    std::printf("%s_wall_ms %.4f\n%s_cpu_ms %.4f\n", program.key, median(program.wall_ms), program.key,
                median(program.cpu_ms));
  }
}
