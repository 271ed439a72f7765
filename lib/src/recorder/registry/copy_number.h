#pragma once

#include <cstdint>

namespace observatory::detail {

/// How many separate copies of the library had started in this process before this one. Set once, at start-up.
///
/// Copies can share a Site, since the dynamic linker merges the statics of an inline function that two modules have.
/// So each copy takes its ids from a range of its own, and treats any other id as unset.
inline constinit std::uint32_t copy_number = 0;

inline std::uint32_t first_name_id() noexcept { return 2 + (copy_number << 24U); }
inline std::uint64_t first_series_generation() noexcept { return std::uint64_t{copy_number % 256} << 22U; }

}  // namespace observatory::detail
