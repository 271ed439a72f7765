#include "platform/signal_frames.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <csignal>
#include <cstddef>
#include <cstring>
#include <span>

#include "platform/unwinder.h"

namespace observatory::detail {
namespace {

constexpr int max_frames_searched = 64;

// The first eight bytes of the code that a handler returns to, which is a call of rt_sigreturn. Not every system gives
// that code an entry in the unwind tables.
#ifdef __aarch64__
constexpr std::uint64_t sigreturn_code = 0xd400'0001'd280'1168;
#else
constexpr std::uint64_t sigreturn_code = 0x0f00'0000'0fc0'c748;
#endif

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool is_sigreturn(std::uintptr_t address) noexcept {
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = std::uint64_t;
  const auto* code = reinterpret_cast<const Unaligned*>(address);
  return is_readable(code) && *code == sigreturn_code;
}

/// The .eh_frame_hdr of the module that has this instruction, or null.
const void* unwind_tables_for(std::uintptr_t address) noexcept {
#ifdef DLFO_STRUCT_HAS_EH_DBASE
  dl_find_object found;
  return _dl_find_object(reinterpret_cast<void*>(address), &found) == 0 ? found.dlfo_eh_frame : nullptr;
#else
  struct Search {
    std::uintptr_t address;
    const void* tables = nullptr;
  } search{address};
  const auto look_in = [](dl_phdr_info* module, std::size_t /*size*/, void* state) -> int {
    auto& wanted = *static_cast<Search*>(state);
    bool has_address = false;
    wanted.tables = nullptr;
    for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      const std::uintptr_t start = module->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD && wanted.address - start < segment.p_memsz) has_address = true;
      if (segment.p_type == PT_GNU_EH_FRAME) wanted.tables = reinterpret_cast<const void*>(start);
    }
    return has_address ? 1 : 0;
  };
  return dl_iterate_phdr(look_in, &search) != 0 ? search.tables : nullptr;
#endif
}

}  // namespace

std::uint64_t blocked_signals() noexcept {
  sigset_t blocked{};
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::uint64_t mask = 0;
  std::memcpy(&mask, &blocked, sizeof mask);
  return mask;
}

[[gnu::noinline]] bool stack_has_signal_frame() noexcept {
  const auto frame_pointer = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::uintptr_t address = 0;
  std::uintptr_t stack_pointer = 0;
#ifdef __aarch64__
  asm volatile("adr %0, .\n mov %1, sp" : "=&r"(address), "=&r"(stack_pointer) : "r"(frame_pointer));
#else
  asm volatile("{lea 0(%%rip), %0|lea %0, [rip]}\n {mov %%rsp, %1|mov %1, rsp}"
               : "=&r"(address), "=&r"(stack_pointer)
               : "r"(frame_pointer));
#endif
  Unwinder unwinder(StartFrame{address, stack_pointer, frame_pointer});
  for (int frames = 0; frames < max_frames_searched; ++frames) {
    const FunctionEntry entry(unwind_tables_for(unwinder.address()), unwinder.address());
    if (entry.function() == 0) return is_sigreturn(unwinder.address() + 1);
    if (entry.is_signal_frame()) return true;
    if (unwinder.step_to_caller(entry) != Unwinder::Step::moved) break;
  }
  return false;
}

}  // namespace observatory::detail
