#pragma once

#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "platform/unwind_tables.h"

namespace observatory::detail {

/// Whether the eight bytes there can be read now. It changes errno.
OBS_DETAIL_API bool is_readable(const void* address) noexcept;

/// Steps from a frame to its callers. Unwind tables are wrong at some instructions, such as the last ones of a `throw`
/// and of swapcontext(), and a fiber's first frame may have any return address. GCC's unwinder crashes there, so this
/// one checks each address before it reads. Threads: one, also in a signal handler.
class Unwinder {
 public:
  OBS_DETAIL_API explicit Unwinder(const ucontext_t& interrupted) noexcept;

  /// Starts in a function that keeps a frame pointer and has saved its return address.
  Unwinder(std::uintptr_t address, std::uintptr_t stack_pointer, std::uintptr_t frame_pointer) noexcept
      : address_(address) {
    registers_[stack_register] = stack_pointer;
    registers_[frame_register] = frame_pointer;
  }

  /// In the instruction that this frame is running.
  [[nodiscard]] std::uintptr_t address() const noexcept { return address_; }

  enum class Step { moved, outermost, lost };

  /// `entry` is that of address().
  OBS_DETAIL_API Step step_to_caller(const FunctionEntry& entry) noexcept;

 private:
  using Value = std::optional<std::uintptr_t>;

  Value follow(const FunctionEntry& entry, Rule rule, Value frame_address) noexcept;
  Value evaluate(const std::uint8_t* expression, Value frame_address) noexcept;
  [[nodiscard]] Value register_plus(std::size_t number, std::int64_t offset) const noexcept;
  Value load(Value address) noexcept;

  std::array<std::uintptr_t, register_count> registers_{};
  std::uintptr_t address_;
  Value readable_page_;
};

}  // namespace observatory::detail
