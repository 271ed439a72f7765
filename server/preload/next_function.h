// What a wrapper needs to go on to the function that the program would have used. Threads: any.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace observatory::preload {

template <auto wrapper>
auto find_next(const char* name) noexcept {
  static constinit std::atomic<void*> found{nullptr};
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(wrapper)>(found.load());
}

}  // namespace observatory::preload

#pragma GCC diagnostic ignored "-Wignored-attributes"
#define OBS_NEXT(name) observatory::preload::find_next<&::name>(#name)
#define OBS_WRAPPER extern "C" __attribute__((visibility("default")))
