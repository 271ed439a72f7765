#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "platform/profiler.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {

/// A call stack, outermost function first. A number means the same function for the life of the process.
using FunctionNumbers = std::vector<std::uint32_t>;

/// Numbers the functions in sampled stacks. Threads: any, under the slow features' lock.
class FunctionNames {
 public:
  /// The number of "(overflow)".
  static constexpr std::uint32_t overflow = 0;

  FunctionNames();

  /// From the function that opened `path`. It reads the program's files, so it is for the library's own threads.
  FunctionNumbers numbers_of(const SampledStack& stack, const Path& path);

  /// Also for a row that is no function.
  std::uint32_t number_of(const SourceFunction& raw);

  /// Puts the stack of a thread that records nothing under a row with its name.
  void add_thread_row(FunctionNumbers& stack, std::string_view name);

  [[nodiscard]] FunctionStats describe(std::uint32_t number) const;

 private:
  using Key = std::tuple<std::string, std::string, std::uint32_t>;

  /// Valid until the next call.
  const FunctionNumbers& at(CodePlace place);
  /// Whether it is in the library's headers, which a phase is opened through.
  [[nodiscard]] bool is_ours(std::uint32_t number) const;

  std::unique_ptr<Symbolizer> symbolizer_ = obs_detail_profiler.make_symbolizer();
  std::map<Key, std::uint32_t> numbers_;
  std::vector<const Key*> keys_;
  std::unordered_map<std::uint64_t, FunctionNumbers> by_place_;
  std::set<std::string, std::less<>> thread_names_;
};

/// The process's one, made at the first call. Under the slow features' lock, in a program that has the profiler.
FunctionNames& function_names();

/// For the child of a fork(), which must drop every number that it has. It does not touch the allocator.
void forget_function_names() noexcept;

/// Runs `job` on a new thread and waits for it, since the caller's stack may be too small for the demangler. If there
/// is no thread to be had, that is recorded as a problem.
void run_on_naming_thread(void (*job)() noexcept);

}  // namespace observatory::detail
