// A game's loop at 60 frames a second, in which every thirtieth frame is late: frame_loop [FRAMES]
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace {

struct Particle {
  double height = 1;
  double speed = 0;
};

void simulate(std::vector<Particle>& particles) {
  OBS_PHASE("simulate");
  OBS_PHASE_COUNT("particles", particles.size());
  for (Particle& particle : particles) {
    particle.speed = particle.height < 0 ? 1 : particle.speed - 0.1;
    particle.height += particle.speed / 60;
  }
}

void autosave() {
  OBS_PHASE("autosave");
  std::this_thread::sleep_for(25ms);
}

}  // namespace

int main(int argc, char** argv) {
  observatory::set_budget("frame", 16ms);  // A late frame is kept as an incident.
  observatory::set_idle("vsync");
  const observatory::Server page = observatory::serve();
  std::puts((page ? page.url() : page.error()).c_str());

  std::vector<Particle> particles(20'000);
  const long frames = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 36'000;
  for (long number = 1; number <= frames; ++number) {
    const auto next = std::chrono::steady_clock::now() + 16'667us;
    {
      observatory::Capture frame("frame");
      frame.describe([number] { return "frame " + std::to_string(number); });
      simulate(particles);
      if (number % 30 == 0) autosave();
    }
    OBS_PHASE("vsync");
    std::this_thread::sleep_until(next);
  }
}
