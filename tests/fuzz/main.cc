// libFuzzer's entry points. FUZZ_TARGET chooses the target, so that one build serves them all.
#include <cstddef>
#include <cstdint>
#include <map>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = [] {
    const std::map<std::string_view, void (*)(std::string_view)> targets{
        {"guard", fuzz::guard}, {"query", fuzz::query}, {"filter", fuzz::filter}, {"address", fuzz::address},
        {"names", fuzz::names}, {"dump", fuzz::dump},   {"input", fuzz::input},   {"box", fuzz::box}};
    const char* name = std::getenv("FUZZ_TARGET");
    fuzz::require(name != nullptr && targets.contains(name), "FUZZ_TARGET names a target");
    return targets.at(name);
  }();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
