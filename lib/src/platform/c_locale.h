#pragma once

#include <observatory/detail/config.h>

#include <clocale>
#include <cstdarg>
#include <cstddef>
#include <cstdio>

namespace observatory::detail {

/// vsnprintf() in the "C" locale. uselocale() acts on this thread alone, so the host never sees the change.
OBS_DETAIL_PRINTF(3, 0)
inline int print_in_c_locale(char* buffer, std::size_t size, const char* format, va_list arguments) noexcept {
#ifdef __linux__
  // In glibc and musl this returns a constant object and allocates nothing.
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (c_locale == nullptr) return -1;
  locale_t host_locale = uselocale(c_locale);
  const int length = std::vsnprintf(buffer, size, format, arguments);
  uselocale(host_locale);
  freelocale(c_locale);
  return length;
#else
  return std::vsnprintf(buffer, size, format, arguments);  // The standard has no way to choose a locale.
#endif
}

}  // namespace observatory::detail
