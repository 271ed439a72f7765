// Asks for reports while it runs, prints what came of each, and exits with 7 and no report at exit.
#include <observatory/observatory.h>

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

int main() {
  const observatory::CallbackGauge gauge("live", "", [] { return 1; });
  { OBS_PHASE("work"); }
  if (chdir("later") != 0) return 1;
  const auto print = [](bool written) { std::puts(written ? "written" : std::strerror(errno)); };
  print(observatory::write_report());
  print(observatory::write_report("own-%p.folded"));
  print(observatory::write_report("missing/r.json"));
  std::fflush(stdout);
  _exit(7);
}
