// On x86-64 the frame pointer is the address of the caller's, which is followed by the return address. Unused parts of
// a frame hold such pairs of earlier calls, so the place comes from the function's code wherever that tells it.
#include "frame_pointer.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace observatory::detail {

#ifdef __x86_64__

namespace {

constexpr std::uintptr_t word_size = 8;
constexpr std::uintptr_t frame_alignment = 16;
constexpr std::size_t longest_prologue = 96;
constexpr std::uintptr_t largest_frame = 1 << 20;

template <class Number>
Number operand_at(const char* code) noexcept {
  Number number = 0;
  std::memcpy(&number, code, sizeof number);
  return number;
}

/// What the prologue takes from the stack pointer, after it has pushed registers.
std::uintptr_t size_of_locals(std::string_view code) noexcept {
  for (code = code.substr(0, longest_prologue); code.size() >= 4; code.remove_prefix(1)) {
    if (code.starts_with("\x48\x83\xec")) return operand_at<std::uint8_t>(&code[3]);  // sub $8-bit, %rsp
    if (code.starts_with("\x48\x81\xec") && code.size() >= 7) return operand_at<std::uint32_t>(&code[3]);
    if (code.starts_with("\x48\x83\xc4\x80")) return 128;  // add $-128, %rsp
  }
  return 0;
}

/// Whether it may align the stack pointer, or move it by a register as alloca() does.
bool may_vary_in_size(std::string_view code) noexcept {
  for (; code.size() >= 3; code.remove_prefix(1)) {
    const bool is_wide = code[0] == '\x48' || code[0] == '\x4c';
    const bool is_into_rsp = (code[2] & 0xc7) == 0xc4;
    if (is_wide && is_into_rsp && (code[1] == '\x29' || code[1] == '\x89')) return true;    // sub or mov
    if (code.starts_with("\x48\x83\xe4") || code.starts_with("\x48\x81\xe4")) return true;  // and
  }
  return false;
}

/// The start of the function that has this instruction. Zero if none has.
std::uintptr_t function_with(std::uintptr_t address) noexcept {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return 0;
  return FunctionEntry(found.dlfo_eh_frame, address).function();
}

bool follows_call_of(std::uintptr_t function, std::uintptr_t return_address) noexcept {
  constexpr std::uintptr_t call_size = 5;
  if (return_address - function + INT32_MAX > UINT32_MAX || function_with(return_address - call_size) == 0)
    return false;
  const auto* call = reinterpret_cast<const char*>(return_address - call_size);
  return call[0] == '\xe8' &&
         return_address + static_cast<std::uintptr_t>(operand_at<std::int32_t>(call + 1)) == function;
}

}  // namespace

std::uintptr_t find_frame_pointer(const FunctionEntry& entry, const StartFrame& frame, StackReader& stack) noexcept {
  FrameRules rules;
  if (entry.function() == 0 || !entry.read_rules(rules) || entry.is_signal_frame()) return 0;
  if (rules.frame_address.kind == Rule::Kind::register_plus && rules.frame_address.base != frame_register) return 0;
  std::uintptr_t pushed = 2 * word_size;
  for (const Rule rule : rules.registers) {
    const bool is_pushed = rule.kind == Rule::Kind::frame_plus && rule.offset < 0;
    if (is_pushed) pushed = std::max(pushed, static_cast<std::uintptr_t>(-rule.offset));
  }
  const std::string_view code(reinterpret_cast<const char*>(entry.function()), frame.address - entry.function());
  // Clang aligns a frame without locals by pushing a register that the tables do not list.
  const std::uintptr_t locals = std::max(size_of_locals(code), word_size);
  const std::uintptr_t lowest =
      (frame.stack_pointer + locals + pushed - 2 * word_size) / frame_alignment * frame_alignment;
  if (!may_vary_in_size(code) && function_with(stack.word_at(lowest + word_size).value_or(1) - 1) != 0) return lowest;
  for (std::uintptr_t place = lowest; place < lowest + largest_frame; place += frame_alignment) {
    const std::optional<std::uintptr_t> return_address = stack.word_at(place + word_size);
    if (!return_address) break;
    if (follows_call_of(entry.function(), *return_address)) return place;
  }
  return 0;
}

#else

// Every function that calls another saves the frame pointer there, so the unwind tables soon give it.
std::uintptr_t find_frame_pointer(const FunctionEntry& /*entry*/, const StartFrame& /*frame*/,
                                  StackReader& /*stack*/) noexcept {
  return 0;
}

#endif

}  // namespace observatory::detail
