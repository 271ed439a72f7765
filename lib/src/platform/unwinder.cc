#include "platform/unwinder.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/table_reader.h"

namespace observatory::detail {
namespace {

constexpr std::uintptr_t smallest_page_size = 4096;

std::uintptr_t without_signature(std::uintptr_t return_address) noexcept {
#ifdef __aarch64__
  // XPACLRI, which a processor without pointer authentication skips.
  asm("mov x30, %0\n hint #7\n mov %0, x30" : "+r"(return_address) : : "x30");
#endif
  return return_address;
}

std::optional<std::uintptr_t> combine(std::uint8_t operation, std::uintptr_t left, std::uintptr_t right) noexcept {
  switch (operation) {
    case dwarf::op_plus:
      return left + right;
    case dwarf::op_minus:
      return left - right;
    case dwarf::op_mul:
      return left * right;
    case dwarf::op_and:
      return left & right;
    case dwarf::op_shl:
      return left << (right % 64);
    case dwarf::op_ge:
      return static_cast<std::intptr_t>(left) >= static_cast<std::intptr_t>(right) ? 1 : 0;
    default:
      return std::nullopt;
  }
}

/// The operand of one of the operations that push a constant.
std::int64_t read_constant(std::uint8_t operation, TableReader& reader) noexcept {
  if (operation == dwarf::op_const1u) return reader.fixed();
  if (operation == dwarf::op_const1u + 1) return reader.fixed<std::int8_t>();
  constexpr std::array encodings{dwarf::udata2, dwarf::sdata2, dwarf::udata4,  dwarf::sdata4,
                                 dwarf::udata8, dwarf::udata8, dwarf::uleb128, dwarf::sleb128};
  return reader.number(encodings[operation - dwarf::op_const2u]);
}

/// A processor does nothing for these instructions. Valgrind takes them as a request, and this one asks for itself.
bool runs_under_valgrind() noexcept {
  static constexpr std::array<std::uint64_t, 6> request{0x1001};
#ifdef __aarch64__
  std::uint64_t answer = 0;
  asm volatile(
      "mov x3, #0\n mov x4, %1\n ror x12, x12, #3\n ror x12, x12, #13\n ror x12, x12, #51\n ror x12, x12, #61\n"
      "orr x10, x10, x10\n mov %0, x3"
      : "=r"(answer)
      : "r"(request.data())
      : "x3", "x4");
#else
  std::uint64_t answer = 0;
  // Four rotations of rdi that add up to none, and an exchange of rbx with itself.
  asm volatile(".long 0x03c7c148, 0x0dc7c148, 0x3dc7c148, 0x33c7c148\n .byte 0x48, 0x87, 0xdb"
               : "+d"(answer)
               : "a"(request.data())
               : "cc");
#endif
  return answer != 0;
}

}  // namespace

bool is_readable(const void* address) noexcept {
  // The kernel reads the eight bytes of the mask, and only then finds that it has been asked for no known change.
  if (!runs_under_valgrind())
    return syscall(SYS_rt_sigprocmask, -1, address, nullptr, sizeof address) != 0 && errno == EINVAL;
  // Valgrind warns of that. This is slower, and needs Linux 5.14.
  constexpr int populate_for_reading = 22;
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) % static_cast<std::uintptr_t>(getpagesize());
  return syscall(SYS_madvise, static_cast<const char*>(address) - offset, offset + sizeof address,
                 populate_for_reading) == 0;
}

Unwinder::Unwinder(const ucontext_t& interrupted) noexcept {
  const mcontext_t& machine = interrupted.uc_mcontext;
#ifdef __aarch64__
  std::ranges::copy(machine.regs, registers_.begin());
  registers_[stack_register] = machine.sp;
  address_ = machine.pc;
#else
  constexpr std::array<int, 17> places{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                                       REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  std::ranges::transform(places, registers_.begin(),
                         [&](int place) { return static_cast<std::uintptr_t>(machine.gregs[place]); });
  address_ = registers_[return_register];
#endif
}

Unwinder::Step Unwinder::step_to_caller(const FunctionEntry& entry) noexcept {
  FrameRules rules;
  if (entry.function() == 0 || !entry.read_rules(rules)) return Step::lost;
  if (rules.registers[return_register].kind == Rule::Kind::lost) return Step::outermost;
  const Value frame_address = follow(entry, rules.frame_address, std::nullopt);
  if (!frame_address) return Step::lost;
  auto callers = registers_;
  callers[stack_register] = *frame_address;
  for (std::size_t i = 0; i < register_count; ++i) {
    const Rule rule = rules.registers[i];
    if (rule.kind != Rule::Kind::unchanged) callers[i] = follow(entry, rule, frame_address).value_or(0);
  }
  registers_ = callers;
  const std::uintptr_t resumes_at = without_signature(callers[return_register]);
  // A return address is past its call, perhaps in the next function.
  address_ = entry.is_signal_frame() ? resumes_at : resumes_at - 1;
  return resumes_at != 0 ? Step::moved : Step::lost;
}

Unwinder::Value Unwinder::follow(const FunctionEntry& entry, Rule rule, Value frame_address) noexcept {
  Value value;
  if (rule.kind == Rule::Kind::register_plus) value = register_plus(rule.base, rule.offset);
  if (rule.kind == Rule::Kind::expression) value = evaluate(entry.expression_of(rule), frame_address);
  if (rule.kind == Rule::Kind::frame_plus && frame_address) {
    value = *frame_address + static_cast<std::uintptr_t>(rule.offset);
  }
  return rule.is_address ? load(value) : value;
}

// It knows the operations of linkage tables, signal frames, realigned stacks, and the assembly of OpenSSL and glibc.
Unwinder::Value Unwinder::evaluate(const std::uint8_t* expression, Value frame_address) noexcept {
  std::array<std::uintptr_t, 8> stack{frame_address.value_or(0)};
  std::size_t size = 1;
  TableReader reader(expression);
  const std::int64_t length = reader.uleb128();
  for (const std::uint8_t* end = reader.position() + length; reader.position() < end;) {
    const std::uint8_t operation = reader.fixed();
    Value result;
    if (operation >= dwarf::op_lit0 && operation <= dwarf::op_lit31) {
      result = operation - dwarf::op_lit0;
    } else if (operation >= dwarf::op_breg0 && operation <= dwarf::op_breg31) {
      result = register_plus(operation - std::size_t{dwarf::op_breg0}, reader.sleb128());
    } else if (operation >= dwarf::op_const1u && operation <= dwarf::op_consts) {
      result = static_cast<std::uintptr_t>(read_constant(operation, reader));
    } else if (operation == dwarf::op_drop) {
      size = std::max<std::size_t>(size - 1, 1);
      continue;
    } else if (operation == dwarf::op_deref) {
      result = load(stack[--size]);
    } else if (operation == dwarf::op_plus_uconst) {
      result = stack[--size] + static_cast<std::uintptr_t>(reader.uleb128());
    } else if (size >= 2) {
      size -= 2;
      result = combine(operation, stack[size], stack[size + 1]);
    }
    if (!result || size == stack.size()) return std::nullopt;
    stack[size++] = *result;
  }
  return stack[size - 1];
}

Unwinder::Value Unwinder::register_plus(std::size_t number, std::int64_t offset) const noexcept {
  return number < register_count ? Value(registers_[number] + static_cast<std::uintptr_t>(offset)) : std::nullopt;
}

// A wrong address may be in a part of the stack that a sanitizer guards.
[[gnu::no_sanitize_address]] Unwinder::Value Unwinder::load(Value address) noexcept {
  if (!address || *address % sizeof(std::uintptr_t) != 0) return std::nullopt;
  if (other_ != nullptr) return other_->word_at(*address);
  const std::uintptr_t page = *address / smallest_page_size;
  const auto* place = reinterpret_cast<const std::uintptr_t*>(*address);
  if (page != readable_page_ && !is_readable(place)) return std::nullopt;
  readable_page_ = page;
  const std::uintptr_t word = *place;
  return word;
}

}  // namespace observatory::detail
