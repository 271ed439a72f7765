// A host with one macro and no other call into the library. Its argument picks how it ends; it exits with 7.
#include <observatory/observatory.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void work() { OBS_PHASE("work"); }

struct WorksLast {
  ~WorksLast() { work(); }
} const works_last;

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  work();
  if (mode == "fork" && fork() == 0) std::exit(0);
  if (mode == "fork") wait(nullptr);
  // The parent ends without a report, so any that appears is the child's.
  if (mode == "only-child" && fork() != 0) _exit(wait(nullptr) > 0 ? 7 : 1);
  if (mode == "chdir" && chdir("/") != 0) return 1;
  // Not the shell's ulimit, since ThreadSanitizer writes a file of its own before main.
  if (const rlimit nothing{}; mode == "no-room" && setrlimit(RLIMIT_FSIZE, &nothing) != 0) return 1;
  if (int ends[2]; mode == "broken-stderr" && (pipe(ends) != 0 || close(ends[0]) != 0 || dup2(ends[1], 2) < 0))
    return 1;
  // Still in the stream's buffer when the report is written.
  if (mode == "print") std::puts("the host's own");
  if (mode == "cancelled") pthread_cancel(pthread_self());
  return 7;
}
