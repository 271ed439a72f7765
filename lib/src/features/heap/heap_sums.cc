#include "features/heap/heap_sums.h"

#include <algorithm>
#include <utility>

#include "model/heap.h"
#include "recorder/registry/problems.h"
#include "recorder/stacks/program_stack.h"

namespace observatory::detail {

void HeapSums::update(HeapSamples& samples) {
  samples.sweep([&](std::size_t number, HeapSite& site, const SampledStack& stack, bool is_last) {
    const std::uint64_t bytes = site.new_bytes == 0 ? 0 : site.new_bytes.exchange(0);
    try_allocating([&] {
      if (bytes == 0) return;
      allocated_bytes_[site.owner.path->id] += bytes;
      sites_.resize(std::max(sites_.size(), number + 1));
      if (sites_[number].site == nullptr) {
        FunctionNumbers functions = program_stack_of(stack, *site.owner.path);
        if (const auto& name = site.owner.unmarked_thread) function_names().add_thread_row(functions, name->data());
        sites_[number] = {&site, std::move(functions)};
      }
      allocated_.add(site.owner.path->id, sites_[number].stack, bytes);
    });
    if (is_last && number < sites_.size()) sites_[number] = {};
  });
}

HeapByPath HeapSums::list(bool with_functions) const {
  HeapByPath all;
  for (const auto& [path, bytes] : allocated_bytes_) all[path].allocated_bytes = static_cast<double>(bytes);
  StackTrees live;
  for (const auto& [site, stack] : sites_) {
    if (site == nullptr) continue;
    const std::uint64_t own_bytes = site->live_bytes;
    all[site->owner.path->id].live_bytes += static_cast<double>(own_bytes + site->other_bytes);
    if (with_functions && own_bytes != 0) live.add(site->owner.path->id, stack, own_bytes);
  }
  for (auto& [path, heap] : all) {
    // A block may have joined its site since the last update.
    heap.growth_bytes = heap.live_bytes = std::min(heap.live_bytes, heap.allocated_bytes);
  }
  if (!with_functions) return all;
  for (auto& [path, functions] : allocated_.list(&FunctionStats::allocated_bytes))
    all[path].functions = std::move(functions);
  for (auto& [path, functions] : live.list(&FunctionStats::live_bytes)) {
    set_growth_to_live(functions);
    add_functions(all[path].functions, functions);
  }
  return all;
}

}  // namespace observatory::detail
