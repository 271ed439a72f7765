#pragma once

#include <clocale>
#include <cstdarg>
#include <cstddef>
#include <cstdio>

namespace observatory::detail {

/// vsnprintf() in the "C" locale. uselocale() acts on this thread alone, so the host never sees the change.
__attribute__((format(printf, 3, 0))) inline int print_in_c_locale(char* buffer, std::size_t size, const char* format,
                                                                   va_list arguments) noexcept {
  // In glibc and musl this returns a constant object and allocates nothing.
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (c_locale == nullptr) return -1;
  locale_t host_locale = uselocale(c_locale);
  const int length = std::vsnprintf(buffer, size, format, arguments);
  uselocale(host_locale);
  freelocale(c_locale);
  return length;
}

}  // namespace observatory::detail
