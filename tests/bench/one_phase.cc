// The least that a program can record. tests/bench/small_program builds it with recording and without.
#include <observatory/macros.h>

#include <cstdio>
#include <string>

int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) {
  OBS_PHASE("main");
#ifdef WITHOUT_STANDARD_LIBRARY
  return std::puts("Hello") < 0 ? 1 : 0;
#else
  // Like most C++ programs, it needs libstdc++ whether or not it records.
  return std::puts(("Hello from " + std::string(argv[0])).c_str()) < 0 ? 1 : 0;
#endif
}
