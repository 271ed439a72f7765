// This feature's functions of c.h.
#include <observatory/c.h>
#include <observatory/observatory.h>

#if OBSERVATORY_ENABLED

namespace obs = observatory;

void obs_record_allocation(size_t bytes) noexcept { obs::record_allocation(bytes); }
void obs_record_free(size_t bytes) noexcept { obs::record_free(bytes); }

#endif
