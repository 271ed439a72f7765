// Children of the host, by fork() and by exec().
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>

#include "../manual_deadlines.h"
#include "scenes.h"

namespace {

/// Sockets and event descriptors, above the standard streams.
int server_like_descriptors() {
  int count = 0;
  for (const std::string& number : folder_entries("/proc/self/fd")) {
    std::string target(64, '\0');
    if (std::stoi(number) < 3 || ::readlink(("/proc/self/fd/" + number).c_str(), target.data(), 64) < 0) continue;
    if (contains(target, "socket:") || contains(target, "eventfd")) ++count;
  }
  return count;
}

#ifdef __SANITIZE_THREAD__
constexpr bool child_may_start_threads = false;  // ThreadSanitizer ends one that tries.
#else
constexpr bool child_may_start_threads = true;
#endif

bool signal_during_fork = false;

// Registered before the library's handlers, so it runs while they hold their locks.
void register_fork_signal() {
  pthread_atfork([] { CHECK(!signal_during_fork || std::raise(SIGUSR1) == 0); }, nullptr, nullptr);
}
[[gnu::used, gnu::section(".preinit_array")]] void (*const before_the_library)() = register_fork_signal;

void live_as_child(observatory::Server& inherited, int turn, bool has_callback = false) {
  CHECK(!inherited);
  if (turn % 3 == 0) inherited.stop();
  if (turn % 3 == 1) inherited = {};
  OBS_COUNT("births");
  if (has_callback && !child_may_start_threads) {
    // handle() would run the callback on a thread of its own.
    const observatory::Snapshot now = observatory::snapshot();
    CHECK(now.find_metric("births")->series.at(0).count == 1);
    return;
  }
  CHECK(contains(observatory::handle({.target = "/metrics"}, {.token = ""}).body, "\nbirths_total 1\n"));
  if (!child_may_start_threads) return;
  const observatory::Server own = scenes::start();
  CHECK(contains(get(own.port(), "/metrics").body, "\nbirths_total 1\n"));
  CHECK(contains(get(own.port(), "/stats.json").body, "\"pid\":" + std::to_string(::getpid())));
}

}  // namespace

HOST_CASE(ForkDuringScrapes) {
  observatory::Server server = scenes::start();
  const scenes::Scrapers scrapers(server.port());
  const std::jthread restarter([](const std::stop_token& stop) {
    while (!stop.stop_requested()) CHECK(get(scenes::start().port(), "/").status == 302);
  });
  OBS_COUNT("births", 100);
  for (int turn = 0; turn < 30; ++turn) {
    const int answered = scrapers.answered();
    const pid_t child = ::fork();
    if (child == 0) {
      // A sanitizer's allocator may have been forked with its lock held, so there this child must not allocate.
      if (sanitized) std::_Exit(server ? 1 : 0);
      live_as_child(server, turn);
      std::exit(0);
    }
    CHECK(scenes::succeeds(child));
    CHECK(eventually([&] { return scrapers.answered() > answered; }));
  }
  CHECK(server && scrapers.failed() == 0);
  CHECK(contains(get(server.port(), "/metrics").body, "\nbirths_total 100\n"));
}

HOST_CASE(ForkInTheMiddleOfACallback) {
  const ManualDeadlines time;
  std::atomic<int> stage{0};
  const observatory::CallbackGauge gauge("slow", "", [&] {
    if (int idle = 0; stage.compare_exchange_strong(idle, 1)) eventually([&] { return stage == 2; });
    return 5.0;
  });
  observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = 0});
  Client client(server.port());
  client.send(request_for("/metrics"));
  CHECK(eventually([&] { return stage == 1 && server_threads().size() == 4; }));
  for (int turn = 0; turn < 3; ++turn) {
    const pid_t child = ::fork();
    if (child == 0) {
      live_as_child(server, turn, true);
      if (sanitized) std::_Exit(0);  // What only the parent's threads pointed at would count as leaked.
      return;
    }
    CHECK(scenes::succeeds(child));
  }
  stage = 2;
  CHECK(contains(client.reply().body, "\nslow 5\n"));
}

HOST_CASE(AForkedChildHoldsNeitherPortNorConnection) {
  const int before = server_like_descriptors();
  const observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0, .history_bytes = 0});
  Client client(server.port());
  CHECK(client.ask(request_for("/")).status != 0 && eventually([] { return server_threads().size() == 3; }));
  CHECK(server_like_descriptors() == before + 5);
  const pid_t child = ::fork();
  if (child == 0) std::_Exit(server_like_descriptors() == before + 1 ? 0 : 1);  // The client's end is the host's.
  CHECK(scenes::succeeds(child));
}

HOST_CASE(ADaemonTakesOverItsParentsAddress) {
  if (sanitized) scenes::skip("a sanitizer cannot follow a child of a threaded process");
  std::string folder = "/tmp/observatory-XXXXXX";
  CHECK(::mkdtemp(folder.data()) != nullptr);
  for (int turn = 0; turn < 20; ++turn) {
    observatory::ServerOptions options{
        .host = turn % 2 == 0 ? "127.0.0.1" : "unix:" + folder + "/s", .port = 0, .token = ""};
    std::array<int, 2> verdict{};
    CHECK(::pipe(verdict.data()) == 0);
    const pid_t parent = ::fork();
    if (parent == 0) {
      observatory::Server server = observatory::serve(options);
      options.port = server.port();
      CHECK(server && ::daemon(1, 1) == 0);
      server = observatory::serve(options);
      const bool served =
          (turn % 2 == 0 ? Client(server.port()) : Client(folder + "/s")).ask(request_for("/")).status == 302;
      server.stop();
      std::_Exit(::write(verdict[1], served ? "y" : "n", 1) == 1 ? 0 : 1);
    }
    ::close(verdict[1]);
    char answer = 0;
    CHECK(::read(verdict[0], &answer, 1) == 1 && answer == 'y' && scenes::succeeds(parent));
    ::close(verdict[0]);
  }
  CHECK(::rmdir(folder.c_str()) == 0);
}

HOST_CASE(OnlyAChildWaitsForItsParentsPortAndNotForEver) {
  const ManualDeadlines time;
  const observatory::Server server =
      observatory::serve({.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = 0});
  const auto error = [&] { return observatory::serve({.host = "127.0.0.1", .port = server.port()}).error(); };
  CHECK(contains(error(), "in use.") && time.elapsed().count() == 0);
  CHECK(get(server.port(), "/").status == 302 && eventually([] { return server_threads().size() == 3; }));
  const pid_t child = ::fork();
  if (child == 0) std::_Exit(contains(error(), "the parent") && time.elapsed() == std::chrono::seconds(2) ? 0 : 1);
  CHECK(scenes::succeeds(child));
}

HOST_CASE(AServerIsFalseInAChildMadeWithoutForkHandlers) {
  const observatory::Server server = scenes::start();
  const auto child = static_cast<pid_t>(::syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
  if (child == 0) ::syscall(SYS_exit_group, server ? 1 : 0);
  CHECK(scenes::succeeds(child) && server);
}

HOST_CASE(AskingWhetherItServesDoesNotAskTheKernel) {
  const observatory::Server server = scenes::start();
  std::atomic<int> serving{0};
  std::thread([&] {
    // From here on, this thread's getpid() fails.
    std::array<sock_filter, 4> program{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpid, 0, 1),
                                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{program.size(), program.data()};
    CHECK(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(::getpid() < 0);
    serving = server ? 1 : 0;
  }).join();
  CHECK(serving == 1);
}

HOST_CASE(AChildThatExitsAtOnceInterruptsNoOtherThread) {
  const observatory::Server server =
      observatory::serve({.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = 0});
  Client client(server.port());
  CHECK(client.ask(request_for("/")).status == 302 && eventually([] { return server_threads().size() == 3; }));
  const std::jthread reader([&] { CHECK(client.reply().status == 302); });  // In a recv() that is never restarted.
  for (int turn = 0; turn < (sanitized ? 20 : 500); ++turn) {
    const pid_t child = ::fork();
    if (child == 0) std::_Exit(0);
    CHECK(::waitpid(child, nullptr, 0) == child);
  }
  client.send(request_for("/"));
}

HOST_CASE(ASignalHandlerMayExitDuringFork) {
  if (sanitized) scenes::skip("a sanitizer objects to exit() in a signal handler");
  const observatory::Server server = scenes::start();
  std::signal(SIGUSR1, [](int /*signal*/) { std::exit(0); });
  signal_during_fork = true;
  ::alarm(60);
  if (::fork() == 0) std::_Exit(0);
  CHECK(!"the handler ran");
}

HOST_CASE(has_no_socket) { CHECK(server_like_descriptors() == 0); }

// posix_spawn() runs no fork handler, so close-on-exec is all that stands in the way.
HOST_CASE(NoDescriptorSurvivesExec) {
  for (const std::string& number : folder_entries("/proc/self/fd")) {
    if (std::stoi(number) > 2) ::fcntl(std::stoi(number), F_SETFD, FD_CLOEXEC);
  }
  const observatory::Server server = scenes::start();
  const scenes::Scrapers scrapers(server.port());
  CHECK(server_like_descriptors() >= 10);
  for (int i = 0; i < 5; ++i) CHECK(scenes::succeeds(scenes::spawn("has_no_socket")));
}
