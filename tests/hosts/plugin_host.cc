// A host that loads plugins and unloads them while threads that ran their code live on.
#include <dlfcn.h>

#include <latch>
#include <thread>

#include "host.h"

namespace {

namespace obs = observatory;

/// Has a thread run the plugin, unloads it, and only then lets that thread exit. Gives what the plugin returned.
std::uint64_t run_and_unload(const char* file) {
  void* plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != nullptr);
  auto* work = reinterpret_cast<std::uint64_t (*)()>(dlsym(plugin, "plugin_work"));
  std::latch worked(1);
  std::latch unloaded(1);
  std::uint64_t result = 0;
  std::thread thread([&] {
    OBS_PHASE("host phase");
    result = work();
    worked.count_down();
    unloaded.wait();
  });
  worked.wait();
  CHECK(dlclose(plugin) == 0);
  unloaded.count_down();
  thread.join();
  return result;
}

HOST_CASE(PluginSharesTheRegistryAndItsNamesOutliveIt) {
  OBS_COUNT("shared counter", 10);
  for (const std::uint64_t loads : {1U, 2U}) {
    CHECK(run_and_unload(PLUGIN) == 10 + loads);
    CHECK(dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD) == nullptr);
    const obs::Snapshot now = obs::snapshot();
    CHECK(phase_at({"host phase", "plugin phase"}, now).calls == loads);
    CHECK(now.find_metric("plugin loaded") == nullptr && now.problems.empty());
  }
}

HOST_CASE(StaticallyLinkedPluginIsSafeWithNodelete) {
  CHECK(run_and_unload(STATIC_PLUGIN) == 1);
  CHECK(run_and_unload(STATIC_PLUGIN) == 2);
  CHECK(phase_at({"host phase"}).calls == 2);
}

}  // namespace

int main(int argc, char** argv) { return run_case(argc, argv); }
