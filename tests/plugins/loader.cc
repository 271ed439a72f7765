// loader local|global FILE FUNCTION AMOUNT...: loads each module, then calls them all in turn, twice.
#include <dlfcn.h>

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

int main(int argc, char** argv) {
  std::vector<std::pair<void (*)(int), int>> calls;
  for (int i = 2; i + 2 < argc; i += 3) {
    void* module = dlopen(argv[i], RTLD_NOW | (std::string(argv[1]) == "global" ? RTLD_GLOBAL : RTLD_LOCAL));
    void* work = module == nullptr ? nullptr : dlsym(module, argv[i + 1]);
    if (work == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    calls.emplace_back(reinterpret_cast<void (*)(int)>(work), std::stoi(argv[i + 2]));
  }
  for (int round = 0; round < 2; ++round) {
    for (const auto& [work, amount] : calls) work(amount);
  }
}
