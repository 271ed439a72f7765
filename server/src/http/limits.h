// What clients can make the server hold, and for how long. server/README.md states each of these.
#pragma once

#include <chrono>
#include <cstddef>

namespace observatory::server_detail::http_limits {

inline constexpr std::size_t head_bytes = std::size_t{16} << 10U;
inline constexpr std::size_t connections = 256;
/// Beyond `connections`, this many more stay open just long enough for their 503 to arrive.
inline constexpr std::size_t rejected = 16;
inline constexpr std::size_t windows = 16;
inline constexpr std::size_t buffered_bytes = std::size_t{32} << 20U;
/// A reply up to this size is exempt from `buffered_bytes`: `connections` bounds their sum.
inline constexpr std::size_t small_reply_bytes = std::size_t{64} << 10U;
/// By default the kernel would hold megabytes for each client that does not read.
inline constexpr int kernel_send_bytes = 128 << 10;

inline constexpr std::chrono::seconds head_timeout{5};
inline constexpr std::chrono::seconds idle_timeout{65};
inline constexpr std::chrono::seconds step_timeout{10};
inline constexpr std::chrono::seconds write_timeout{10};
/// A reply that has not moved for this long gives up its memory when another needs it.
inline constexpr std::chrono::seconds stall_timeout{1};
inline constexpr std::chrono::seconds linger_timeout{1};

}  // namespace observatory::server_detail::http_limits
