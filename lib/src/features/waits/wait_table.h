#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "features/waits/wait_sample.h"
#include "model/waits.h"
#include "recorder/stacks/stack_trees.h"

namespace observatory::detail {

using WaitsByPath = std::unordered_map<std::uint32_t, Waits>;

/// Sums samples by path, kind and object, in bounded memory. Threads: any, under the slow features' lock.
class WaitTable {
 public:
  void add(const WaitSample& sample, const std::string& object, std::uint64_t ns);

  [[nodiscard]] WaitsByPath list() const;

 private:
  struct Entry {
    std::uint64_t tree = 0;
    std::uint64_t ns = 0;
  };
  using Objects = std::map<std::string, Entry>;

  Entry& entry_of(Objects& objects, const std::string& object);

  std::map<std::pair<std::uint32_t, WaitKind>, Objects> waits_;
  std::uint64_t entries_ = 0;
  StackTrees trees_;
};

}  // namespace observatory::detail
