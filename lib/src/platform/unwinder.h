#pragma once

#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "platform/stack_reader.h"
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

  /// The other registers are unknown. Reads the stack through `other` if that is given.
  explicit Unwinder(const StartFrame& start, StackReader* other = nullptr) noexcept
      : address_(start.address), other_(other) {
    registers_[stack_register] = start.stack_pointer;
    registers_[frame_register] = start.frame_pointer;
  }

  [[nodiscard]] StartFrame frame() const noexcept {
    return {address_, registers_[stack_register], registers_[frame_register]};
  }
  void set_frame_pointer(std::uintptr_t value) noexcept { registers_[frame_register] = value; }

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
  StackReader* other_ = nullptr;
};

}  // namespace observatory::detail
