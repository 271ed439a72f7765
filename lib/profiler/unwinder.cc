// The build links this file with libgcc_eh.a and hides every symbol but these two. So it must use no inline function.
#include "unwinder.h"

#include <unwind.h>

namespace {

struct Unwinding {
  ObsDetailVisitFrame visit;
  void* state;
  bool is_past_handler;
};

_Unwind_Reason_Code on_frame(_Unwind_Context* frame, void* argument) {
  auto& unwinding = *static_cast<Unwinding*>(argument);
  int was_interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
  if (was_interrupted != 0) unwinding.is_past_handler = true;
  if (!unwinding.is_past_handler) return _URC_NO_REASON;
  // A return address is past its call, perhaps in the next function.
  const bool go_on = address != 0 && unwinding.visit(unwinding.state, was_interrupted != 0 ? address : address - 1,
                                                     _Unwind_GetRegionStart(frame));
  return go_on ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

void obs_detail_unwind(ObsDetailVisitFrame visit, void* state) noexcept {
  Unwinding unwinding{visit, state, false};
  _Unwind_Backtrace(on_frame, &unwinding);
}

std::uintptr_t obs_detail_enclosing_function(std::uintptr_t return_address) noexcept {
  return reinterpret_cast<std::uintptr_t>(_Unwind_FindEnclosingFunction(reinterpret_cast<void*>(return_address)));
}
