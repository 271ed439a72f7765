// An outliner of C and C++ source, instrumented with Observatory. Start here, then read outliner.cc and parser.cc.
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

#include "options.h"
#include "outliner.h"

namespace demo {
namespace {

using namespace std::chrono_literals;
using Stopwatch = std::chrono::steady_clock;

std::atomic<bool> stopping{false};

struct Work {
  std::vector<std::filesystem::path> files;
  std::size_t passes = 0;
  Outliner outliner{};
  std::atomic<std::size_t> next{0};
  std::atomic<std::size_t> bytes{0};
};

void run_worker(Work& work, int number) {
  observatory::set_thread_name("worker " + std::to_string(number));
  observatory::Zone zone;
  while (!stopping) {
    const std::size_t turn = work.next++;
    if (work.passes != 0 && turn >= work.passes * work.files.size()) return;
    const Stopwatch::time_point start = Stopwatch::now();
    work.bytes += work.outliner.outline(work.files[turn % work.files.size()], zone);
    zone.reset();
    // Rests outside every phase, so the demo leaves most of the machine alone and shows real work only.
    const Stopwatch::duration rest = 4 * (Stopwatch::now() - start);
    if (work.passes == 0) std::this_thread::sleep_for(std::clamp<Stopwatch::duration>(rest, 1ms, 200ms));
  }
}

void run(const Options& options) {
  observatory::set_thread_name("main");
  if (std::getenv("OBSERVATORY_PROFILE") == nullptr) observatory::set_profiling({.cpu = true, .functions = true});
  observatory::set_budget("file", 250ms);
  if (std::error_code error; !std::filesystem::is_directory(options.folder, error)) {
    throw std::runtime_error(options.folder.string() + ": " + (error ? error.message() : "Not a directory"));
  }
  Work work{find_sources(options.folder), static_cast<std::size_t>(options.passes)};
  if (work.files.empty()) throw std::runtime_error(options.folder.string() + ": No C or C++ files");
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int /*signal*/) { stopping = true; });

  const observatory::Server server = observatory::serve(options.server);
  if (server) {
    std::printf("Serving %s\n", server.url().c_str());
  } else {
    std::fprintf(stderr, "observatory-demo: running without the page: %s\n", server.error().c_str());
  }
  std::printf("Outlining %zu files under %s%s\n", work.files.size(), options.folder.c_str(),
              options.passes != 0 ? "" : " until Ctrl-C");
  std::fflush(stdout);

  const Stopwatch::time_point start = Stopwatch::now();
  std::vector<std::future<void>> workers;
  for (int i = 1; i <= options.threads; ++i) {
    workers.push_back(std::async(std::launch::async, run_worker, std::ref(work), i));
  }
  for (std::future<void>& worker : workers) worker.get();
  const double seconds = std::chrono::duration<double>(Stopwatch::now() - start).count();

  observatory::Zone zone;
  std::printf("\n%s", observatory::report(observatory::snapshot(), zone).data());
  if (options.passes != 0) {
    std::printf("\nOutlined %zu bytes in %.6f s: %.2f MB/s\n", work.bytes.load(), seconds,
                static_cast<double>(work.bytes) / seconds / 1e6);
  }
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) {
  try {
    const demo::Options options = demo::parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::fputs(demo::usage, stdout);
    } else {
      demo::run(options);
    }
    return 0;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "observatory-demo: %s (see --help)\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "observatory-demo: %s\n", error.what());
    return 1;
  }
}
