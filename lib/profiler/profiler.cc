#include "platform/profiler.h"
#include "stack_walk.h"
#include "symbolizer.h"

#ifdef OBSERVATORY_HAS_SAFE_UNWINDER
extern "C" constinit const observatory::detail::Profiler obs_detail_profiler{
    observatory::detail::walk_interrupted_stack, observatory::detail::make_file_symbolizer,
    observatory::detail::walk_stack_from, observatory::detail::is_standard_library};
#else
extern "C" constinit const observatory::detail::Profiler obs_detail_profiler{};
#endif
