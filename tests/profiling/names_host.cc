// Prints the sampled stacks of a plugin's work(), as "outer;inner FILE:LINE NANOSECONDS" with the innermost's place.
// Usage: names_host PLUGIN [COMMAND]. It leaves its folder first. After a command, it does the same for later_work().
#include <dlfcn.h>
#include <observatory/observatory.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

namespace {

using Functions = std::vector<observatory::FunctionStats>;

void print(const Functions& functions, const std::string& callers) {
  for (const observatory::FunctionStats& function : functions) {
    std::uint64_t own_ns = function.cpu_ns;
    for (const observatory::FunctionStats& child : function.children) own_ns -= child.cpu_ns;
    const std::string stack = callers + function.name;
    const std::string place = function.file + ":" + std::to_string(function.line);
    std::printf("%s %s %s\n", stack.c_str(), place.c_str(), std::to_string(own_ns).c_str());
    print(function.children, stack + ";");
  }
}

Functions sample(void (*work)()) {
  constexpr std::uint64_t enough_ns = 80'000'000;
  while (true) {
    {
      OBS_PHASE("work");
      for (const auto end = std::clock() + CLOCKS_PER_SEC / 10; std::clock() < end;) work();
    }
    const observatory::Snapshot now = observatory::snapshot();
    std::uint64_t sampled_ns = 0;
    for (const observatory::FunctionStats& function : now.phases.at(0).functions) sampled_ns += function.cpu_ns;
    if (sampled_ns >= enough_ns) return now.phases[0].functions;
  }
}

}  // namespace

int main(int count, char** arguments) {
  void* plugin = dlopen(arguments[1], RTLD_NOW);
  if (plugin == nullptr || chdir("/") != 0) return 1;
  const auto work = reinterpret_cast<void (*)()>(dlsym(plugin, "work"));
  observatory::set_profiling({.functions = true});
  print(sample(work), "");
  if (count == 2) return 0;
  // NOLINTNEXTLINE(cert-env33-c): the command is the test's own.
  if (std::system(arguments[2]) != 0) return 1;
  observatory::reset();
  print(sample(reinterpret_cast<void (*)()>(dlsym(plugin, "later_work"))), "");
}
