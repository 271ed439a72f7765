// A program without Observatory, for `run --all`. Each argument is a step.
#include <fcntl.h>
#include <pthread.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <thread>

namespace {

void* volatile kept = nullptr;
pthread_barrier_t is_named;

[[gnu::noinline]] void burn_cycles() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  const auto ms = [&] { return used.tv_sec * 1000 + used.tv_nsec / 1'000'000; };
  for (const long end_ms = ms() + 150; ms() < end_ms; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used)) {
    for (int i = 0; i < 200'000; ++i) asm volatile("");
  }
}

[[gnu::noinline]] void hold_memory() {
  for (int i = 0; i < 64; ++i) kept = std::malloc(1 << 20);
}

void* work(void* name) {
  if (name != nullptr) pthread_setname_np(pthread_self(), static_cast<char*>(name));
  burn_cycles();
  pthread_exit(name);
}

/// As a pool does, it blocks every signal in its thread.
void run_worker(char* name) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  void* result = nullptr;
  if (pthread_create(&thread, nullptr, work, name) != 0) std::abort();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pthread_join(thread, &result) != 0 || result != name) std::abort();
}

void name_a_thread_from_outside() {
  const auto idle = [](void* nothing) {
    pthread_barrier_wait(&is_named);
    return nothing;
  };
  pthread_t thread{};
  pthread_barrier_init(&is_named, nullptr, 2);
  if (pthread_create(&thread, nullptr, idle, nullptr) != 0 || pthread_setname_np(thread, "helper") != 0) std::abort();
  pthread_barrier_wait(&is_named);
  pthread_join(thread, nullptr);
}

/// As a server does, it blocks every signal, starts up, and waits to be told to stop.
void wait_for_alarm(bool (*wait)(const sigset_t& all)) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 30; std::clock() < end;) continue;
  ualarm(20'000, 0);
  if (!wait(all)) std::abort();
}

bool by_sigwait(const sigset_t& all) {
  int signal = 0;
  const bool has_alarm = sigwait(&all, &signal) == 0 && signal == SIGALRM;
  return has_alarm && kill(getpid(), SIGURG) == 0 && sigwait(&all, &signal) == 0 && signal == SIGURG;
}

bool by_sigsuspend(const sigset_t& /*all*/) {
  static volatile std::sig_atomic_t has_alarm = 0;
  std::signal(SIGALRM, [](int /*signal*/) { has_alarm = 1; });
  sigset_t none;
  sigemptyset(&none);
  sigsuspend(&none);
  return has_alarm != 0;
}

bool by_signalfd(const sigset_t& all) {
  signalfd_siginfo info{};
  return read(signalfd(-1, &all, 0), &info, sizeof info) > 0 && info.ssi_signo == SIGALRM;
}

/// It blocks SIGURG by name, and waits for it beside another thread.
void wait_for_urgent_data() {
  sigset_t urgent;
  sigemptyset(&urgent);
  sigaddset(&urgent, SIGURG);
  sigprocmask(SIG_BLOCK, &urgent, nullptr);
  std::thread([] { kill(getpid(), SIGURG); }).join();
  const timespec no_time{};
  siginfo_t info{};
  while (sigtimedwait(&urgent, &info, &no_time) == SIGURG) {
    if (info.si_code == SI_USER) return;
  }
  std::abort();
}

void take_step(char* step, char** arguments) {
  const auto is = [&](const char* name) { return std::strcmp(step, name) == 0; };
  if (is("burn")) burn_cycles();
  if (is("hold")) hold_memory();
  if (is("worker")) run_worker(step);
  if (is("unnamed")) run_worker(nullptr);
  if (is("helper")) name_a_thread_from_outside();
  if (is("read")) std::getchar();
  if (is("sigwait")) wait_for_alarm(by_sigwait);
  if (is("sigsuspend")) wait_for_alarm(by_sigsuspend);
  if (is("signalfd")) wait_for_alarm(by_signalfd);
  if (is("urgent")) wait_for_urgent_data();
  if (is("daemon") && daemon(1, 1) != 0) std::abort();
  if (is("execveat")) execveat(AT_FDCWD, "/bin/true", arguments, environ, 0);
  if (is("_exit")) _exit(0);
  if (is("quick_exit")) std::quick_exit(0);
  if (is("fexecve")) fexecve(open("/bin/true", O_RDONLY | O_CLOEXEC), arguments, environ);
  if (is("execl")) execl("/bin/echo", "echo", "a", "b", nullptr);
  if (is("execle")) execle("/bin/sh", "sh", "-c", "echo $0", "c", nullptr, environ);
}

}  // namespace

int main(int argc, char** argv) {
  alarm(120);
  for (int i = 1; i < argc; ++i) {
    if (std::strcmp(argv[i], "fork") == 0 && fork() != 0) return wait(nullptr) > 0 ? 0 : 1;
    take_step(argv[i], argv + argc - 1);
  }
}
