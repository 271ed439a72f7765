// What the host programs share. They use no test framework, whose own statics, threads and allocations would be in
// the way.
#pragma once

#include <observatory/observatory.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool sanitized = true;
#elif defined(__has_feature)
inline constexpr bool sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
inline constexpr bool sanitized = false;
#endif

inline constexpr int skipped = 77;

inline void check(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: failed: %s\n", line, text);
  std::_Exit(1);
}
#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

struct HostCase {
  HostCase(std::string_view its_name, void (*its_run)()) : name(its_name), run(its_run), next(first) { first = this; }

  static inline const HostCase* first = nullptr;
  std::string_view name;
  void (*run)();
  const HostCase* next;
};

#define HOST_CASE(name)                    \
  void name();                             \
  const HostCase name##_case(#name, name); \
  void name()

inline int run_case(int argc, char** argv) {
  for (const HostCase* one = HostCase::first; one != nullptr && argc == 2; one = one->next) {
    if (one->name != argv[1]) continue;
    one->run();
    return 0;
  }
  std::fputs("Give the name of one case.\n", stderr);
  return 2;
}

/// Runs `body` in a child process, which dies if it hangs, and gives its wait status.
template <class Body>
int in_child(Body body) {
  const pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    alarm(100);
    body();
    std::exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

inline std::uint64_t count_of(std::string_view name, const observatory::Snapshot& from = observatory::snapshot()) {
  std::uint64_t sum = 0;
  if (const observatory::Metric* metric = from.find_metric(name)) {
    for (const observatory::Series& series : metric->series) sum += series.count;
  }
  return sum;
}

inline observatory::PhaseStats phase_at(std::initializer_list<std::string_view> path,
                                        const observatory::Snapshot& from = observatory::snapshot()) {
  const observatory::PhaseStats* phase = from.find_phase(path);
  return phase == nullptr ? observatory::PhaseStats{} : *phase;
}

inline std::uint64_t problems_of(std::string_view kind, const observatory::Snapshot& from = observatory::snapshot()) {
  std::uint64_t sum = 0;
  for (const observatory::Problem& problem : from.problems) sum += problem.kind == kind ? problem.count : 0;
  return sum;
}
