// What the optional library observatory::profiler does for the core: it walks stacks and names their functions.
#pragma once

#include <observatory/detail/config.h>
#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "platform/stack_reader.h"

namespace observatory::detail {

/// An instruction, by its module's own addresses, which stay right after the module is unloaded.
struct CodePlace {
  std::uint32_t module;  ///< Zero for code that is in none.
  std::uint32_t address;
  std::uint32_t function;  ///< The address at which its function starts. Zero if no unwind table has it.
};

struct SampledStack {
  std::uint32_t depth;
  bool is_cut;                       ///< There were more frames than fit.
  bool ends_early;                   ///< The last frame has a caller, which could not be found.
  CodePlace opener;                  ///< Where the last frame opened the phase. In no module if that is not known.
  std::array<CodePlace, 80> frames;  ///< Innermost first.
};

struct SourceFunction {
  std::string name;
  std::string file{};
  std::uint32_t line = 0;
};

/// Threads: one at a time, with a full-sized stack.
class Symbolizer {
 public:
  virtual ~Symbolizer() = default;

  /// The function that has this instruction, and then those that are inlined there, outermost first. None if
  /// it counts as its caller.
  virtual std::vector<SourceFunction> functions_at(CodePlace place) = 0;
};

struct Profiler {
  /// Reads the stack that a signal has interrupted, from its handler, up to a function that has one of `openers` in it.
  /// Null if this build has no unwinder that is safe there.
  void (*walk_stack)(const ucontext_t& interrupted, std::span<const std::uintptr_t> openers,
                     SampledStack& stack) noexcept;
  std::unique_ptr<Symbolizer> (*make_symbolizer)();
  /// As `walk_stack`, from a frame of the calling thread or, through `other`, of a thread that is blocked. For the
  /// second it takes the dynamic loader's lock, since that thread may wake up and unload its code.
  void (*walk_from)(const StartFrame& start, StackReader* other, std::span<const std::uintptr_t> openers,
                    SampledStack& stack) noexcept;
  /// Whether a module is the C or the C++ library, the loader, or a library that wraps their functions.
  bool (*is_standard_library)(std::uint32_t module) noexcept;
};

}  // namespace observatory::detail

/// Its address is null unless the program links the library.
extern "C" OBS_DETAIL_API __attribute__((weak)) const observatory::detail::Profiler obs_detail_profiler;
