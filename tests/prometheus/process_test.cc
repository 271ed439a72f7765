// The process_* families, against other files of /proc than those they are read from.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <iterator>
#include <string>
#include <thread>

#include "scraped.h"

namespace prometheus_test {
namespace {

double status_field(const std::string& name) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name + ':')) return std::stod(line.substr(name.size() + 1));
  }
  return std::nan("");
}

double used_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

TEST(ProcessMetrics, AgreeWithProcWhateverTheProgramIsCalled) {
  prctl(PR_SET_NAME, "a) 1 2 (b");
  const std::string ballast(std::size_t{64} << 20U, 'x');
  std::promise<void> done;
  const std::jthread second([waited = done.get_future()] { waited.wait(); });
  const double cpu_before = used_cpu_seconds();
  const Scraped scraped = scrape();
  EXPECT_GE(scraped["process_cpu_seconds_total"], cpu_before - 0.001);
  EXPECT_LE(scraped["process_cpu_seconds_total"], used_cpu_seconds() + 0.001);
  EXPECT_EQ(scraped["process_threads"], status_field("Threads"));
  EXPECT_GT(scraped["process_resident_memory_bytes"], static_cast<double>(ballast.size()));
  EXPECT_NEAR(scraped["process_resident_memory_bytes"] / (1024 * status_field("VmRSS")), 1, 0.1);
  EXPECT_NEAR(scraped["process_virtual_memory_bytes"] / (1024 * status_field("VmSize")), 1, 0.1);
  const auto listed = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  EXPECT_EQ(scraped["process_open_fds"], static_cast<double>(listed - 1));
  done.set_value();
}

TEST(ProcessMetrics, ForkedChildHasItsOwnStartTimeAndScrapeCount) {
  get("/metrics");
  const double before = unix_seconds();
  const pid_t child = fork();
  if (child == 0) {
    const Scraped scraped = scrape();
    // The kernel gives the time of boot in whole seconds.
    EXPECT_GT(scraped["process_start_time_seconds"], before - 2);
    EXPECT_LT(scraped["process_start_time_seconds"], unix_seconds() + 1);
    EXPECT_EQ(scraped["observatory_scrapes_total"], 0);
    std::_Exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(scrape()["observatory_scrapes_total"], 1);
}

TEST(ProcessMetrics, ThoseThatNeedADescriptorAreLeftOutWhenThereIsNone) {
  const observatory::Gauge warm_up("g");
  get("/metrics");
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const observatory::Response response = observatory::handle({.target = "/metrics", .host = "localhost"});
  setrlimit(RLIMIT_NOFILE, &usual);
  const Scraped scraped(response.body);
  EXPECT_EQ(scraped["process_max_fds"], 0);
  EXPECT_GT(scraped["process_cpu_seconds_total"], 0);
  EXPECT_THAT(scraped.starting_with("process_open_fds"), IsEmpty());
  EXPECT_THAT(scraped.starting_with("process_threads"), IsEmpty());
}

TEST(ProcessMetrics, GiveWayToTheProgramsOwnAndCanBeTurnedOff) {
  EXPECT_THAT(scrape({.process_metrics = false}).starting_with("process_"), IsEmpty());
  observatory::Gauge("process_threads").set(-7);
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped["process_threads"], -7);
  EXPECT_THAT(scraped.starting_with("observatory_problems"), IsEmpty());
}

}  // namespace
}  // namespace prometheus_test
