#include "stack_walk.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "frame_pointer.h"
#include "modules.h"
#include "platform/unwinder.h"

namespace observatory::detail {
namespace {

class StackWalk {
 public:
  StackWalk(std::span<const std::uintptr_t> openers, SampledStack& stack) noexcept : openers_(openers), stack_(stack) {
    stack_.depth = 0;
    stack_.is_cut = false;
    stack_.ends_early = false;
    stack_.opener = {};
  }

  /// Adds the unwinder's frame, and says whether it has moved on to another.
  bool add_frame(Unwinder& unwinder, StackReader* other = nullptr) noexcept {
    const std::uintptr_t address = unwinder.address();
    stack_.is_cut = stack_.depth == stack_.frames.size();
    if (stack_.is_cut) return false;
    CodePlace& place = stack_.frames[stack_.depth++] = {};
    stack_.ends_early = true;
    if (!find_module(address)) return false;
    const FunctionEntry entry(found_.dlfo_eh_frame, address);
    const std::uintptr_t function = entry.function();
    place = place_of(address, function);
    if (function == 0) {
      // A fiber's first function was not called. It returns to the start of the one that ends the fiber.
      stack_.ends_early = stack_.depth == 1 || function_at(address + 1) != address + 1;
      if (!stack_.ends_early) place = place_of(address + 1, address + 1);
      return false;
    }
    for (const std::uintptr_t opener : openers_) {
      // Only a module that is on the stack is sure to stay loaded.
      if (opener > function && is_in_module(opener) && function_at(opener - 1) == function) {
        stack_.opener = place_of(opener - 1, function);
        stack_.ends_early = false;
        return false;
      }
    }
    if (other != nullptr && unwinder.frame().frame_pointer == 0) {
      unwinder.set_frame_pointer(find_frame_pointer(entry, unwinder.frame(), *other));
    }
    const Unwinder::Step step = unwinder.step_to_caller(entry);
    stack_.ends_early = step == Unwinder::Step::lost;
    return step == Unwinder::Step::moved;
  }

 private:
  [[nodiscard]] std::uintptr_t function_at(std::uintptr_t address) const noexcept {
    return FunctionEntry(found_.dlfo_eh_frame, address).function();
  }

  [[nodiscard]] bool is_in_module(std::uintptr_t address) const noexcept {
    return address >= reinterpret_cast<std::uintptr_t>(found_.dlfo_map_start) &&
           address < reinterpret_cast<std::uintptr_t>(found_.dlfo_map_end);
  }

  bool find_module(std::uintptr_t address) noexcept {
    if (is_in_module(address)) return true;
    if (_dl_find_object(reinterpret_cast<void*>(address), &found_) != 0) return false;
    // A wrong return address may be in a module that is being unloaded, which is still found once it is unmapped.
    if (found_.dlfo_link_map == nullptr || !is_readable(found_.dlfo_map_start)) return false;
    module_ = number_of_module(*found_.dlfo_link_map, found_.dlfo_map_start);
    return true;
  }

  [[nodiscard]] CodePlace place_of(std::uintptr_t address, std::uintptr_t function) const noexcept {
    const std::uintptr_t bias = found_.dlfo_link_map->l_addr;
    if (module_ == 0 || address - bias > UINT32_MAX) return {};
    return {module_, static_cast<std::uint32_t>(address - bias),
            static_cast<std::uint32_t>(function == 0 ? 0 : function - bias)};
  }

  std::span<const std::uintptr_t> openers_;
  SampledStack& stack_;
  dl_find_object found_{};
  std::uint32_t module_ = 0;
};

}  // namespace

void walk_interrupted_stack(const ucontext_t& interrupted, std::span<const std::uintptr_t> openers,
                            SampledStack& stack) noexcept {
  StackWalk walk(openers, stack);
  Unwinder unwinder(interrupted);
  while (walk.add_frame(unwinder)) {
  }
}

void walk_stack_from(const StartFrame& start, StackReader* other, std::span<const std::uintptr_t> openers,
                     SampledStack& stack) noexcept {
  auto walk_all = [&] {
    StackWalk walk(openers, stack);
    Unwinder unwinder(start, other);
    while (walk.add_frame(unwinder, other)) {
    }
  };
  if (other == nullptr) return walk_all();
  // No module is unmapped while this calls back.
  dl_iterate_phdr(
      [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* job) {
        (*static_cast<decltype(walk_all)*>(job))();
        return 1;
      },
      &walk_all);
}

bool is_standard_library(std::uint32_t module) noexcept {
  constexpr std::array<std::string_view, 9> names{"/libc.so",      "/libm.so",    "/ld-linux",
                                                  "/libstdc++.so", "/libc++.so",  "/libc++abi.so",
                                                  "/libasan.so",   "/libtsan.so", "/libobservatory_preload.so"};
  const std::string_view path = module == 0 ? "" : module_by_number(module).path.data();
  return std::ranges::any_of(names, [&](std::string_view name) { return path.find(name) != std::string_view::npos; });
}

}  // namespace observatory::detail
