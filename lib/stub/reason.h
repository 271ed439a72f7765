#pragma once

#include <new>
#include <string>

// A macro, so that literals can be joined to it. It needs no escaping in JSON.
#define OBS_STUB_REASON "Observatory works only on Linux, so it is compiled out of this program."

namespace observatory::detail {

inline std::string stub_reason() noexcept {
  try {
    return OBS_STUB_REASON;
  } catch (const std::bad_alloc&) {
    return "Out of memory.";  // Short enough to need no allocation.
  }
}

}  // namespace observatory::detail
