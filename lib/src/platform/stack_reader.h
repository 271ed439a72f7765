#pragma once

#include <cstdint>
#include <optional>

namespace observatory::detail {

/// The registers that a walk of a stack starts from.
struct StartFrame {
  std::uintptr_t address;  ///< In the instruction that the frame is running.
  std::uintptr_t stack_pointer;
  std::uintptr_t frame_pointer;  ///< Zero if unknown.
};

/// Reads the stack of another thread, which may move on or exit at any moment.
class StackReader {
 public:
  virtual ~StackReader() = default;

  /// Nothing if it cannot be read, or is no longer what it was. `address` is aligned.
  virtual std::optional<std::uintptr_t> word_at(std::uintptr_t address) noexcept = 0;
};

}  // namespace observatory::detail
