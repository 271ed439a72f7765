// What a loaded module's .eh_frame says of an instruction. Threads: any, also in a signal handler.
#pragma once

#include <observatory/detail/config.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "platform/dwarf_numbers.h"

namespace observatory::detail {

// By DWARF's numbers. The others are floating-point registers, which no frame is found by.
#ifdef __aarch64__
inline constexpr std::size_t register_count = 32, frame_register = 29, stack_register = 31, return_register = 30;
#else
inline constexpr std::size_t register_count = 17, frame_register = 6, stack_register = 7, return_register = 16;
#endif

/// How to find one of the caller's values. The frame address is the caller's stack pointer.
struct Rule {
  enum class Kind : std::uint8_t {
    unchanged,
    lost,
    register_plus,  ///< `base`'s value plus `offset`.
    frame_plus,     ///< The frame address plus `offset`.
    expression,     ///< The result of the DWARF expression that is `offset` from the tables' header.
  };

  Kind kind = Kind::unchanged;
  bool is_address = false;  ///< The value is in memory there.
  std::uint8_t base = 0;
  std::int32_t offset = 0;
};

struct FrameRules {
  Rule frame_address;
  std::int32_t frame_offset = 0;  ///< The last one given. It outlasts an expression.
  std::array<Rule, register_count> registers;
};

/// One function's entry in the tables.
class FunctionEntry {
 public:
  /// `header` is the module's .eh_frame_hdr, or null.
  OBS_DETAIL_API FunctionEntry(const void* header, std::uintptr_t address) noexcept;

  /// Zero if the tables do not cover the address. Nothing else may be asked then.
  [[nodiscard]] std::uintptr_t function() const noexcept { return function_; }
  /// Its caller was interrupted, and made no call.
  [[nodiscard]] bool is_signal_frame() const noexcept { return is_signal_frame_; }
  [[nodiscard]] const std::uint8_t* expression_of(Rule rule) const noexcept { return header_ + rule.offset; }

  /// Those at the address. False if the tables use something that is not known here.
  OBS_DETAIL_API bool read_rules(FrameRules& rules) const noexcept;

 private:
  friend class RuleProgram;

  struct Instructions {
    const std::uint8_t* start = nullptr;
    const std::uint8_t* end = nullptr;
  };

  bool read_common_entry(const std::uint8_t* entry) noexcept;

  const std::uint8_t* header_;
  std::uintptr_t address_;
  std::uintptr_t function_ = 0;
  std::int64_t code_step_ = 0;
  std::int64_t data_step_ = 0;
  std::uint8_t pointer_encoding_ = 0;
  bool has_augmentation_ = false;
  bool is_signal_frame_ = false;
  Instructions common_;
  Instructions own_;
};

}  // namespace observatory::detail
