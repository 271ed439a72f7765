// A host that outlives its first report. Its argument picks how; where it would stay, it prints its pid and waits.
#include <fcntl.h>
#include <observatory/observatory.h>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

namespace {

void record(std::string_view name) { const observatory::Phase phase(name); }

[[noreturn]] void stay() {
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  alarm(120);
  for (;;) pause();
}

void become_daemon(std::string_view mode) {
  if (mode == "double-fork") {
    if (fork() != 0 || setsid() < 0 || fork() != 0) _exit(0);
  } else if (daemon(0, 1) != 0) {
    _exit(1);
  }
  record("daemon");
}

/// Has the thread record after the library's last destructor, as one does whose free() has a phase in it.
void record_late_in_exit() {
  static thread_local pthread_key_t key;
  static thread_local int rounds = 0;
  pthread_key_create(&key, [](void* value) {
    if (++rounds == PTHREAD_DESTRUCTOR_ITERATIONS) record("late");
    pthread_setspecific(key, value);
  });
  pthread_setspecific(key, &key);
}

int report_twice_and_exec(const char* program) {
  record("before exec");
  for (int report = 0; report < 2; ++report) {
    if (!observatory::write_report()) return 1;
  }
  return execl(program, program, nullptr);
}

int reuse_stderr() { return close(2) == 0 && creat("data", 0600) == 2 && write(2, "record", 6) == 6 ? 0 : 1; }

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  record("first");
  if (mode == "label") observatory::set_label("own \xFF");
  if (mode == "title") std::memset(argv[0], 'x', std::strlen(argv[0]));
  if (mode == "stay") stay();
  if (mode == "exec") return report_twice_and_exec(argv[0]);
  if (mode == "reuse-stderr") return reuse_stderr();
  if (mode == "pthread_exit-late-main") record_late_in_exit();
  if (mode == "pthread_exit-late-worker") std::thread(record_late_in_exit).detach();
  if (mode.starts_with("pthread_exit")) pthread_exit(nullptr);
  if (mode == "child-stays" && fork() == 0) {
    record("child");
    stay();
  }
  if (mode.starts_with("daemon") || mode == "double-fork") become_daemon(mode);
  if (mode == "daemon-stays") stay();
  // Each of these ends after the process that has the report, which closes the pipe.
  if (int ends[2]; (mode == "daemon-with-worker" || mode == "idle-helper") && pipe(ends) == 0 && fork() == 0) {
    close(ends[1]);
    if (char byte = 0; read(ends[0], &byte, 1) != 0) return 1;
    if (mode == "idle-helper") return setsid() < 0 ? 1 : 0;
    record("worker");
  }
}
