#include "platform/cpu_counter.h"

#if defined(__x86_64__)
#include <cpuid.h>

#include <array>

#include "platform/kernel_file.h"
#endif

namespace observatory::detail {

bool counter_is_trusted() noexcept {
#if defined(__x86_64__)
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  constexpr unsigned invariant_tsc = 1U << 8;
  if (__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) == 0 || (edx & invariant_tsc) == 0) return false;
  // The kernel stops offering a TSC that it has seen drift between cores.
  std::array<char, 256> buffer{};
  const std::string_view offered =
      read_kernel_line("/sys/devices/system/clocksource/clocksource0/available_clocksource", buffer);
  return offered.empty() || offered.starts_with("tsc ") || offered.find(" tsc ") != std::string_view::npos;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

}  // namespace observatory::detail
