#include "features/functions/function_trees.h"

#include <memory>
#include <mutex>
#include <vector>

#include "base/locks.h"
#include "model/tree_walk.h"
#include "recorder/registry/problems.h"
#include "recorder/stacks/function_names.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

// Under the slow features' lock, which fork() does not wait for. So the child starts afresh.
constinit StackTrees* summed_samples = nullptr;

}  // namespace

void sum_samples() noexcept {
  FunctionSamples* buffer = sample_buffer;
  if (buffer == nullptr) return;
  const SuppressRecording suppress;
  const std::lock_guard lock(locks->slow_features);
  try_allocating([&] {
    if (summed_samples == nullptr) summed_samples = std::make_unique<StackTrees>().release();
    buffer->take_all([](const FunctionSample& sample) {
      summed_samples->add(sample.path->id, function_names().numbers_of(sample.stack, *sample.path), sample.cpu_ns);
    });
  });
}

FunctionsByPath read_functions() {
  FunctionSamples* buffer = sample_buffer;
  if (buffer == nullptr) return {};
  if (!buffer->is_empty()) run_on_naming_thread(sum_samples);
  const std::lock_guard lock(locks->slow_features);
  return summed_samples == nullptr ? FunctionsByPath{} : summed_samples->list(&FunctionStats::cpu_ns);
}

void attach_functions(Snapshot& snapshot, const FunctionsByPath& functions) {
  if (functions.empty()) return;
  const auto attach = [&](std::uint32_t path, Functions& place) {
    if (const auto found = functions.find(path); found != functions.end()) place = found->second;
  };
  attach(root_path.id, snapshot.outside_functions);
  for (std::vector<PhaseStats>* siblings : sibling_lists(snapshot.phases)) {
    for (PhaseStats& phase : *siblings) attach(phase.id, phase.functions);
  }
}

void forget_functions() noexcept {
  if (FunctionSamples* buffer = sample_buffer) buffer->clear();
  summed_samples = nullptr;
}

}  // namespace observatory::detail
