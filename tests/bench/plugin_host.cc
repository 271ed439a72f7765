// Runs the benchmarks that a plugin registers as it loads. This program has no Observatory of its own.
//
//   plugin_bench PLUGIN [BENCHMARK_OPTION...]
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2 || dlopen(argv[1], RTLD_NOW) == nullptr) {
    std::fprintf(stderr, "plugin_bench: %s\n", argc == 2 ? dlerror() : "give a plugin");
    return 2;
  }
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
}
