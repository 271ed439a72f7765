// The edges of the process's life.
#include <malloc.h>

#include <csignal>
#include <mutex>

#include "../manual_deadlines.h"
#include "scenes.h"

namespace {

/// Stands for a host's static. It is older than any server, so no callback may run once it is destroyed.
struct HostState {
  std::atomic<bool> destroyed{false};
  ~HostState() { destroyed = true; }
} host_state;

/// Serves from a static constructor and destructor, which run before and after the library's own.
struct EarlyAndLate {
  bool active = std::getenv("SERVE_OUTSIDE_MAIN") != nullptr;
  observatory::Server server;

  EarlyAndLate() {
    if (!active) return;
    server = scenes::start();
    CHECK(get(server.port(), "/metrics").status == 200);
  }
  ~EarlyAndLate() {
    if (active) CHECK(get(server.port(), "/metrics").status == 200);
  }
};
[[gnu::init_priority(200)]] EarlyAndLate early_and_late;

[[gnu::destructor]] void after_the_exit_handlers() {
  if (std::getenv("SERVE_AFTER_EXIT") == nullptr) return;
  // A shared library's statics are still alive here, and a static one's are not.
  const observatory::Server late = observatory::serve({.host = "127.0.0.1", .port = 0, .token = ""});
  CHECK(late ? get(late.port(), "/metrics").status == 200 : contains(late.error(), "exiting"));
  CHECK(observatory::handle({.target = "/metrics"}, {.token = ""}).status == 200);
}

/// Keeps what a scene never destroys within the leak checker's sight.
struct Abandoned {
  observatory::Server server = scenes::start();
  scenes::Scrapers scrapers{server.port()};
  std::optional<observatory::CallbackGauge> gauge{};
};
Abandoned* volatile abandoned = nullptr;

void add_gauge(std::function<double()> read) { abandoned->gauge.emplace("read", "", std::move(read)); }

/// Whether the I/O thread has been stopped and the main thread has gone to sleep since.
bool exit_waits_for_workers() {
  return !server_threads().contains("obs-io") && line_of("/proc/self/status", "State:\t").starts_with('S');
}

void wait_for_ever() {
  while (true) ::pause();
}

/// Raises SIGTERM with glibc's heap locked, as malloc_stats() has it while it prints. The handler exits with 7.
void exit_inside_malloc() {
  std::signal(SIGTERM, [](int /*signal*/) { std::exit(7); });
  cookie_io_functions_t stream{};
  stream.write = [](void* /*none*/, const char* /*bytes*/, std::size_t size) {
    static bool is_first = true;
    if (std::exchange(is_first, false)) std::raise(SIGTERM);
    return static_cast<ssize_t>(size);
  };
  stderr = ::fopencookie(nullptr, "w", stream);
  std::setvbuf(stderr, nullptr, _IONBF, 0);
  ::malloc_stats();
}

/// What a child writes to its standard output, if it exits with 7.
template <class Body>
std::string output_of(Body body) {
  std::array<int, 2> ends{};
  CHECK(::pipe(ends.data()) == 0);
  const int status = in_child([&] {
    CHECK(::dup2(ends[1], STDOUT_FILENO) >= 0);
    body();
  });
  ::close(ends[1]);
  std::string text(256, '\0');
  text.resize(::read(ends[0], text.data(), text.size()));
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
  return text;
}

}  // namespace

HOST_CASE(ExitFromAHandlerInsideMallocGetsPastTheServer) {
  if (sanitized) scenes::skip("a sanitizer has an allocator of its own");
  CHECK(output_of([] {
          std::atexit([] { std::fputs(" and cleaned up", stdout); });
          static const observatory::CallbackGauge gauge("read", "",
                                                        [large = std::string(5000, 'x')] { return large.size(); });
          static const observatory::Server server = scenes::start();
          new scenes::Scrapers(server.port());
          std::fputs("worked", stdout);
          exit_inside_malloc();
        }) == "worked and cleaned up");
}

HOST_CASE(ExitFromAHandlerInsideMallocEndsThoughTheHostsStaticsFree) {
  if (sanitized) scenes::skip("a sanitizer has an allocator of its own");
  CHECK(output_of([] {
          const observatory::Server server = scenes::start();
          static const std::string large(5000, 'x');
          // A handler that is only slow is not cut short.
          std::atexit([] {
            std::this_thread::sleep_for(std::chrono::milliseconds(500));
            std::fputs(" and cleaned up", stdout);
          });
          std::fputs("worked", stdout);
          exit_inside_malloc();
        }) == "worked and cleaned up");
}

HOST_CASE(ExitUnderALockThatAStaticGaugeWaitsFor) {
  static std::mutex mutex;
  static std::atomic<bool> waits{false};
  static const observatory::CallbackGauge gauge("read", "", [] {
    waits = true;
    const std::lock_guard lock(mutex);
    return 1.0;
  });
  mutex.lock();
  static const observatory::Server server = scenes::start();
  CHECK(eventually([] { return waits.load(); }));
}

HOST_CASE(exit_with_scrapes) {
  abandoned = new Abandoned;
  static std::atomic<int> calls{0};
  add_gauge([] {
    if (++calls > 2) CHECK(eventually([] { return host_state.destroyed || exit_waits_for_workers(); }));
    CHECK(!host_state.destroyed);
    return 1.0;
  });
  CHECK(eventually([] { return calls > 2; }));
  std::exit(0);
}

HOST_CASE(ExitWithScrapesActive) {
  for (int i = 0; i < 8; ++i) CHECK(scenes::succeeds(scenes::spawn("exit_with_scrapes")));
}

HOST_CASE(ExitWithAStaticServer) {
  static const observatory::Server server = scenes::start();
  static const scenes::Scrapers* volatile scrapers = new scenes::Scrapers(server.port());
  CHECK(scrapers->failed() == 0);
}

HOST_CASE(ExitWithACallbackStuck) {
  // Both are older than the server, so they outlast its exit handler.
  static std::optional<ManualDeadlines> time;
  std::atexit([] { CHECK(time->elapsed() == std::chrono::seconds(1)); });
  abandoned = new Abandoned;
  static std::atomic<bool> stuck{false};
  add_gauge([] {
    stuck = true;
    wait_for_ever();
    return 1.0;
  });
  CHECK(eventually([] { return stuck.load(); }));
  time.emplace();
}

HOST_CASE(ExitFromACallback) {
  abandoned = new Abandoned;
  static std::atomic<bool> exiting{false};
  add_gauge([] {
    if (!exiting.exchange(true)) std::exit(0);
    return 1.0;
  });
  wait_for_ever();
}

HOST_CASE(main_ends_before_its_threads) {
  static const std::array servers{scenes::start(), scenes::start()};
  static std::atomic<bool> finished{false};
  std::atexit([] { CHECK(finished); });
  std::thread([] {
    // As that of a thread which a callback starts.
    ::pthread_setname_np(::pthread_self(), "obs-callbacks");
    CHECK(eventually([] { return line_of("/proc/self/status", "State:\t").starts_with('Z'); }));
    // Longer than the server takes to notice.
    CHECK(get(servers[0].port(), "/stats.json?seconds=1").status == 200);
    CHECK(servers[1]);
    finished = true;
  }).detach();
  ::pthread_exit(nullptr);
}

HOST_CASE(main_ends_with_a_callback_stuck) {
  static std::atomic<bool> stuck{false};
  static const auto* const gauge = new observatory::CallbackGauge("read", "", [] {
    stuck = true;
    wait_for_ever();
    return 1.0;
  });
  static const observatory::Server server = scenes::start();
  CHECK(gauge != nullptr && eventually([] { return stuck.load(); }));
  ::pthread_exit(nullptr);
}

HOST_CASE(a_forked_child_counts_only_its_own_threads) {
  const observatory::Server parents = scenes::start();
  CHECK(get(parents.port(), "/metrics").status == 200);
  const pid_t child = ::fork();
  if (child == 0) main_ends_before_its_threads();
  CHECK(scenes::succeeds(child));
}

HOST_CASE(ServersEndWithTheLastThreadOfTheirHost) {
  if (sanitized) scenes::skip("a sanitizer's own thread outlives the main one");
  for (const char* scene : {"main_ends_before_its_threads", "main_ends_with_a_callback_stuck",
                            "a_forked_child_counts_only_its_own_threads"}) {
    CHECK(scenes::succeeds(scenes::spawn(scene)));
  }
}

HOST_CASE(served_since_before_main) {
  CHECK(get(early_and_late.server.port(), "/stats.json").status == 200);
  ::setenv("SERVE_AFTER_EXIT", "1", 1);
}

HOST_CASE(ServingBeforeAndAfterMain) {
  ::setenv("SERVE_OUTSIDE_MAIN", "1", 1);
  CHECK(scenes::succeeds(scenes::spawn("served_since_before_main")));
}

HOST_CASE(AFirstServeAtTheVeryEnd) { ::setenv("SERVE_AFTER_EXIT", "1", 1); }
