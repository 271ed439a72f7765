#include "recorder/observers.h"

namespace observatory::detail {

void reserve_observers(ThreadState& thread, std::size_t count) {
  if (count == 0) return;
  thread.observers.reserve(count);
  if (!thread.log.is_allocated()) thread.log.allocate();
}

bool flush_log(ThreadState& thread) noexcept {
  for (CallObserver* observer : thread.observers) {
    if (!observer->catch_up(thread)) return false;
  }
  thread.log.clear();
  for (CallObserver* observer : thread.observers) observer->unread = thread.log.end();
  return true;
}

}  // namespace observatory::detail
