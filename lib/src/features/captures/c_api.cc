// This feature's functions of c.h, but for obs_begin_capture(), which is with the fast path in captures.cc.
#include <observatory/c.h>
#include <observatory/observatory.h>

#include <bit>
#include <string>

#include "base/utf8.h"
#include "recorder/c_text.h"
#include "recorder/transitions.h"

#if OBSERVATORY_ENABLED

namespace obs = observatory;
using obs::detail::view_of;

obs_phase obs_begin_capture_under(obs_context parent, const char* name, const char* detail) noexcept {
  if (!obs::detail::recording()) return {};
  const auto origin = std::bit_cast<obs::detail::Origin>(parent);
  const obs::detail::Token token = obs::detail::enter_capture(&origin, view_of(name), view_of(detail));
  return {obs::detail::opened_from(__builtin_return_address(0), token)};
}

void obs_end_described(obs_phase phase, obs_describer* describe, void* data) noexcept {
  if (phase.token == 0 || describe == nullptr) return obs_end(phase);
  const auto detail = [describe, data] {
    // More than is kept, so that it is the library that cuts a long text, between two characters.
    std::string text(2 * obs::detail::max_name_bytes, '\0');
    describe(data, text.data(), text.size());
    return text.substr(0, text.find('\0'));
  };
  obs::detail::end_described_capture(phase.token, detail, nullptr);
}

#endif
