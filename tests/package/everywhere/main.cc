// Prints what a program gets of Observatory on a system where it does not record.
#ifdef _WIN32
#include <windows.h>  // First, for its macros.
#endif

#include <observatory/c.h>
#include <observatory/observatory.h>
#include <observatory/server.h>
#include <observatory/testing.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

namespace obs = observatory;

namespace {

void play_frame(int entities) {
  OBS_FUNCTION();
  OBS_PHASE("frame");
  OBS_PHASE_IF(entities > 0, "physics");
  OBS_COUNT("frames");
  OBS_PHASE_COUNT("entities", entities);
  obs::Capture run(obs::current_context(), "run");
  run.describe([] { return "level 1"; });
  obs::Task task("task");
  task.suspend();
  std::mutex mutex;
  const obs::CallbackCounter total("total", "", mutex, [] { return 1.0; });
  obs::Family<obs::Histogram>("sizes", "", {"kind"}, {1.0}).with({entities}).observe(1);
}

bool zone_allocates() {
  obs::Zone zone;
  std::pmr::vector<int> numbers(zone.resource());
  for (int i = 0; i < 1'000'000; ++i) numbers.push_back(i);
  const auto address = reinterpret_cast<std::uintptr_t>(zone.allocate(1, 256));
  return numbers[999'999] == 999'999 && address != 0 && address % 256 == 0 &&
         zone.printf("%zu %s", numbers.size(), std::string(300, 'x').c_str()).size() == 308;
}

}  // namespace

int main() {
  play_frame(3);
  obs::Zone zone;
  const obs::Server server = obs::serve();
  obs_server* from_c = obs_serve(nullptr);
  const bool refused = !obs::write_report("-") && errno == ENOSYS && !obs::read_dump("{}");
  std::printf("zone=%d refused=%d serving=%d status=%d\n", zone_allocates() ? 1 : 0, refused ? 1 : 0, server ? 1 : 0,
              obs::handle({}).status);
  std::printf("%s\n%s\n", server.error().c_str(), obs_server_error(from_c));
  obs_stop(from_c);
  std::printf("%s", obs::report(obs::snapshot(), zone).data());
  std::printf("%s", obs::report(obs::snapshot(), zone, obs::Format::json).data());
}
