// This feature's functions of c.h.
#include <observatory/c.h>
#include <observatory/observatory.h>

#include "recorder/c_text.h"
#include "recorder/transitions.h"

#if OBSERVATORY_ENABLED

namespace obs = observatory;
using obs::detail::view_of;

obs_phase obs_begin_capture(const char* name, const char* detail) noexcept {
  return {obs::detail::recording()
              ? obs::detail::opened_from(__builtin_return_address(0),
                                         obs::detail::enter_capture(nullptr, view_of(name), view_of(detail)))
              : 0};
}

#endif
