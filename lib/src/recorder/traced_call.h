#pragma once

#include <cstdint>

#include "recorder/layout.h"

namespace observatory::detail {

/// Tells a call from the others of its path. Zero is none.
using CallId = std::uint32_t;

inline CallId call_id_of(Token token) noexcept { return static_cast<CallId>(token / token_step); }

/// One stretch of a call on one thread, in wall time. A black box holds it as it is, so its fields are part of that
/// format. Threads: a plain value.
struct TracedCall {
  enum Flag : std::uint32_t {
    is_open = 1,
    is_continued = 2,    ///< It came back with a Task, so an earlier one may have the same `id`.
    is_thread_name = 4,  ///< It is no call. It has only its thread, and that thread's name as its text.
  };

  static TracedCall name_of_thread(std::uint32_t id) noexcept { return {.thread = id, .flags = is_thread_name}; }

  [[nodiscard]] std::int64_t end_ns() const noexcept { return start_ns + static_cast<std::int64_t>(duration_ns); }
  [[nodiscard]] bool has(Flag flag) const noexcept { return (flags & flag) != 0; }

  std::int64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
  std::uint32_t path = 0;
  std::uint32_t thread : 24 = 0;  ///< Linux's numbers have 22 bits.
  std::uint32_t flags : 8 = 0;
  CallId id = 0;
  CallId from = 0;  ///< The call whose Context it runs under.
};

}  // namespace observatory::detail
