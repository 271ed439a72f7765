#include "recorder/thread_names.h"

#include <array>
#include <mutex>
#include <string_view>

#include "base/locks.h"
#include "platform/scheduler.h"

namespace observatory::detail {

ThreadName ThreadName::of(const ThreadState& thread) {
  const std::lock_guard lock(locks->registry);
  return {std::string(thread.name ? thread.name->view() : ""), thread.named_by_host};
}

std::string ThreadName::current(std::uint64_t thread_id) const {
  if (given_by_host) return text;
  std::array<char, 64> buffer{};
  const std::string_view name = read_thread_name(thread_id, buffer);
  return name.empty() ? text : std::string(CleanText(name).view());
}

}  // namespace observatory::detail
