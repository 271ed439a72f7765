// A host that has many descriptors, or none left, or no memory.
#include <fcntl.h>
#include <observatory/testing.h>
#include <sys/resource.h>

#include <cerrno>
#include <ctime>
#include <new>
#include <string>
#include <system_error>

#include "../manual_deadlines.h"
#include "scenes.h"

namespace {

/// Counts down the allocations of the threads that are not spared. The one that reaches zero fails.
std::atomic<long> allocations_until_failure{-1};
thread_local bool spared_failures = false;

bool limit_descriptors(rlim_t count) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = count;
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

/// Whether the process, left alone, uses under a fifth of a core. Load only makes that easier.
bool rests() {
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  return std::clock() - before < CLOCKS_PER_SEC / 10;
}

observatory::Server start_without_history() {
  return observatory::serve({.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = 0});
}

/// Asks for `target` once for each allocation that it takes, with that one failing. A whole reply has `proof` in it.
void fail_each_allocation(int port, const std::string& target, const std::string& proof) {
  const int usual = get(port, target).status;
  for (long nth = 0; allocations_until_failure < 0; ++nth) {
    allocations_until_failure = nth;
    const Reply reply = get(port, target);
    CHECK((reply.status == usual && contains(reply.body, proof)) || reply.status == 503 || reply.status == 0);
  }
  allocations_until_failure = -1;
}

}  // namespace

void* operator new(std::size_t size) {
  const bool fails = !spared_failures && allocations_until_failure >= 0 && allocations_until_failure-- == 0;
  void* memory = fails ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

HOST_CASE(ThousandsOfDescriptorsAreOpen) {
  if (!limit_descriptors(4096)) scenes::skip("the hard limit on descriptors is below 4096");
  while (::dup(STDERR_FILENO) < 3000) continue;
  const observatory::Server server = scenes::start();
  CHECK(scenes::Scrapers(server.port()).failed() == 0);
}

HOST_CASE(NoSpinningWhenDescriptorsRunOut) {
  const observatory::Server server = start_without_history();
  CHECK(contains(observatory::serve({.host = "127.0.0.1", .port = server.port()}).error(), "in use"));
  // UndefinedBehaviorSanitizer needs a pipe when it first meets this type.
  const std::string cause = std::generic_category().message(EMFILE);
  Client earlier(server.port());
  CHECK(earlier.ask(request_for("/metrics")).status == 200);
  Client waiting;
  CHECK(limit_descriptors(64));
  while (::dup(STDERR_FILENO) >= 0) continue;

  waiting.connect(server.port());
  waiting.send(request_for("/metrics"));
  CHECK(rests() && !waiting.has_news());
  CHECK(earlier.ask(request_for("/metrics")).status == 200);
  CHECK(contains(start_without_history().error(), cause));
  CHECK(limit_descriptors(1) && rests());  // Fewer than poll() is given, which makes it fail.
  CHECK(limit_descriptors(128));
  CHECK(waiting.reply().status == 200);
}

HOST_CASE(AnIdleServerRests) {
  const observatory::Server server = start_without_history();
  Client idle(server.port());
  Client half_closed(server.port());
  Client window(server.port());
  CHECK(idle.ask(request_for("/stats.json")).status == 200);
  window.send(request_for("/stats.json?seconds=300") + request_for("/stats"));
  half_closed.send("GET /");
  ::shutdown(half_closed.socket(), SHUT_WR);
  CHECK(half_closed.ends() && rests());
}

HOST_CASE(ClosedStandardStreamsStayClosed) {
  ::close(STDIN_FILENO);
  ::close(STDOUT_FILENO);
  const observatory::Server server = start_without_history();
  CHECK(server && ::fcntl(STDIN_FILENO, F_GETFD) < 0 && ::fcntl(STDOUT_FILENO, F_GETFD) < 0);
}

HOST_CASE(AHostThatClosesEveryDescriptorKeepsItsNewOnes) {
  if (sanitized) scenes::skip("closing another thread's descriptor is a race by design");
  observatory::Server server = scenes::start();
  ::closefrom(3);
  CHECK(eventually([&] { return !server; }));
  const std::array<int, 2> reused{::dup(STDERR_FILENO), ::dup(STDERR_FILENO)};
  server.stop();
  for (const int number : reused) CHECK(::fcntl(number, F_GETFD) >= 0);
}

HOST_CASE(AHostThatReusesTheNumbersAtOnceIsNeitherWrittenToNorRead) {
  if (sanitized) scenes::skip("closing another thread's descriptor is a race by design");
  constexpr int past_the_servers = 64;
  for (const bool stop_at_once : {true, false}) {
    observatory::Server server = start_without_history();
    Client idle(server.port());
    Client waiting(server.port());
    waiting.send(request_for("/stats.json?seconds=300"));
    CHECK(idle.ask(request_for("/stats.txt")).status == 200);
    const std::string io_status = server_threads().find("obs-io")->second + "/status";
    CHECK(eventually([&] { return line_of(io_status, "State:\t").starts_with('S'); }));

    // Every number becomes one socket of the host's, which has a request waiting and room for a reply.
    std::array<int, 2> own{};
    CHECK(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, own.data()) == 0);
    for (int& end : own) end = ::fcntl(end, F_DUPFD, past_the_servers);
    const std::string request = request_for("/");
    CHECK(::write(own[1], request.data(), request.size()) > 0);
    for (int number = 3; number < past_the_servers; ++number) CHECK(::dup2(own[0], number) == number);
    const auto all_are_open = [] {
      for (int number = 3; number < past_the_servers; ++number) {
        if (::fcntl(number, F_GETFD) < 0) return false;
      }
      return true;
    };
    const pid_t child = ::fork();
    if (child == 0) std::_Exit(all_are_open() ? 0 : 1);
    CHECK(scenes::succeeds(child));
    CHECK(stop_at_once || eventually([&] { return !server; }));
    server.stop();

    std::array<char, 256> bytes{};
    CHECK(all_are_open());
    CHECK(::read(own[1], bytes.data(), bytes.size()) < 0 && errno == EAGAIN);
    CHECK(::read(own[0], bytes.data(), bytes.size()) == static_cast<ssize_t>(request.size()));
    ::closefrom(3);
  }
}

HOST_CASE(EachAllocationOfARequestMayFail) {
  spared_failures = true;
  OBS_COUNT("survivor");
  const observatory::Server server = start_without_history();
  const std::map<std::string, std::string> proofs{
      {"/stats.json?seconds=0.0001", "survivor"}, {"/metrics", "\nsurvivor_total 1\n"}, {"/absent", "/stats.json"}};
  for (const auto& [target, proof] : proofs) fail_each_allocation(server.port(), target, proof);
  CHECK(contains(get(server.port(), "/metrics").body, "\nsurvivor_total 1\n"));
}

HOST_CASE(EachAllocationOfAHistoryQueryMayFail) {
  spared_failures = true;
  observatory::testing::ManualClock clock;
  ManualDeadlines time;
  OBS_PHASE("b");
  const observatory::Server server = scenes::start();
  const std::string timeline = "/stats/internal/timeline";
  CHECK(eventually([&] {
    clock.advance(std::chrono::seconds(1));
    time.advance(server.port(), std::chrono::seconds(1));
    return contains(get(server.port(), timeline).body, R"([["b",)");
  }));
  // A failure in the history's own thread would empty it. It sleeps once it has taken the last step that is due.
  const std::string history_status = server_threads().find("obs-history")->second + "/status";
  CHECK(eventually([&] { return line_of(history_status, "State:\t").starts_with('S'); }));

  const std::string id_of_name_b = "460c82bf5fc2f550";
  const std::map<std::string, std::string> proofs{{timeline, R"([["b",)"},
                                                  {"/stats/internal/trends?ids=" + id_of_name_b, id_of_name_b}};
  for (const auto& [target, proof] : proofs) fail_each_allocation(server.port(), target, proof);
}

HOST_CASE(EachAllocationOfServeMayFail) {
  const std::size_t before = open_descriptors();
  for (long nth = 0; allocations_until_failure < 0; ++nth) {
    allocations_until_failure = nth;
    const observatory::Server server = start_without_history();
    CHECK(server || server.error() == "Out of memory.");
  }
  allocations_until_failure = -1;
  CHECK(open_descriptors() == before && eventually([] { return server_threads().empty(); }));
}
