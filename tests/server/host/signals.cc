// Process-wide state that is the host's alone: signals and the locale.
#include <clocale>
#include <csignal>
#include <locale>

#include "scenes.h"

namespace {

std::string signal_state() {
  const std::string status = "/proc/thread-self/status";
  // Real-time signals are left out: the C library takes two of them when the first thread starts.
  return line_of(status, "SigBlk:") + line_of(status, "SigIgn:").substr(9) + line_of(status, "SigCgt:").substr(9);
}

void ask_for_everything(int port) {
  for (const char* target : {"/metrics", "/stats.json", "/stats.txt?seconds=0.01", "/stats.pprof", "/stats"}) {
    CHECK(get(port, target).status == 200);
  }
}

struct CommaNumbers : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

HOST_CASE(signals_stay_as_they_were) {
  struct sigaction on_pipe {};
  ::sigaction(SIGPIPE, nullptr, &on_pipe);
  CHECK(on_pipe.sa_handler == (std::getenv("SIGPIPE_IS_IGNORED") != nullptr ? SIG_IGN : SIG_DFL));
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &one, nullptr);
  const std::string before = signal_state();
  observatory::Server server = scenes::start();
  ask_for_everything(server.port());
  CHECK(signal_state() == before);
  server.stop();
  CHECK(signal_state() == before);
}

// In a new process, since loading the library is part of the test.
HOST_CASE(SignalsStayAsTheyWere) {
  std::signal(SIGPIPE, SIG_DFL);
  CHECK(scenes::succeeds(scenes::spawn("signals_stay_as_they_were")));
  std::signal(SIGPIPE, SIG_IGN);
  ::setenv("SIGPIPE_IS_IGNORED", "1", 1);
  CHECK(scenes::succeeds(scenes::spawn("signals_stay_as_they_were")));
}

HOST_CASE(ThreadsAreNamedAndTakeNoSignals) {
  const std::size_t before = folder_entries("/proc/self/task").size();
  const observatory::Server server = scenes::start();
  CHECK(eventually([] { return server_threads().size() == 4; }));
  for (const char* name : {"obs-io", "obs-metrics", "obs-reports", "obs-history"})
    CHECK(server_threads().contains(name));
  CHECK(sanitized || folder_entries("/proc/self/task").size() == before + 4);

  // Blocked here only after serve(), so any thread that did not block them itself would take the process down.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGALRM, SIGPROF, SIGPIPE, SIGRTMIN + 1}) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    pthread_sigmask(SIG_BLOCK, &one, nullptr);
    ::kill(::getpid(), signal);
    CHECK(get(server.port(), "/metrics").status == 200);
    const timespec no_wait{};
    CHECK(::sigtimedwait(&one, nullptr, &no_wait) == signal);
  }
}

HOST_CASE(ACrashInACallbackReachesTheHostsHandler) {
  std::signal(SIGSEGV, [](int /*signal*/) { std::_Exit(0); });
  const observatory::CallbackGauge gauge("crash", "", [] { return std::raise(SIGSEGV); });
  get(scenes::start().port(), "/metrics");
  CHECK(!"the handler ran");
}

HOST_CASE(TheLocaleIsNeitherChangedNorFollowed) {
  const std::locale commas(std::locale::classic(), new CommaNumbers);
  std::locale::global(commas);
  const std::string c_locale = std::setlocale(LC_ALL, "C.UTF-8");
  observatory::Gauge("level", "").set(1234.5);
  observatory::Server server = scenes::start();
  ask_for_everything(server.port());
  CHECK(server.url() == "http://127.0.0.1:" + std::to_string(server.port()) + "/stats");
  const Reply scrape = get(server.port(), "/metrics");
  CHECK(scrape.header("Content-Length") == std::to_string(scrape.body.size()) && scrape.body.size() > 1000);
  CHECK(contains(scrape.body, "\nlevel 1234.5\n") && contains(get(server.port(), "/stats.json").body, "1234.5"));
  server.stop();
  CHECK(std::locale() == commas && std::setlocale(LC_ALL, nullptr) == c_locale);
}
