#include "collect/retired.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "collect/thread_reader.h"
#include "recorder/black_box.h"
#include "recorder/feature.h"
#include "recorder/per_process.h"
#include "recorder/registry/problems.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

// More than one, so that a host whose every thread vanishes has them retired faster than they come.
constexpr int threads_probed_per_exit = 4;
constexpr std::size_t threads_probed_per_turn = 256;

constinit PerProcess<TotalsByPath> retired_state;

/// If memory runs out, nothing has changed and the thread stays on the list.
void retire(ThreadState& thread) {
  const std::uint64_t resets = process_state.resets;
  TotalsByPath paths;
  read_phases(thread, paths);
  ThreadRef freed_after_unlocking;
  const std::lock_guard lock(locks->retired);
  if (!thread.listed) return;
  TotalsByPath& totals = retired_state.get();
  for (const auto& [id, path] : paths) totals[id].make_room_for(path);
  // One that comes into use meanwhile has nothing of this thread's.
  std::array<const Feature*, feature_count> features{};
  std::ranges::copy(features_in_use, features.begin());
  for (const Feature* feature : features) {
    if (feature != nullptr) feature->prepare_to_retire(thread);
  }
  for (auto& [id, path] : paths) {
    if (resets != process_state.resets) path.recent = {};
    totals[id].absorb(std::move(path));
    note_retired_path(id, totals[id]);
  }
  freed_after_unlocking = all_threads.remove(thread);
  for (const Feature* feature : features) {
    if (feature != nullptr) feature->retire(thread);
  }
  note_retirement(thread);
}

}  // namespace

TotalsByPath& retired_paths() { return retired_state.get(); }

void retire_calling_thread(ThreadState& thread) noexcept {
  try_allocating([&] {
    retire(thread);
    for (int i = 0; i < threads_probed_per_exit; ++i) {
      const ThreadRef other = all_threads.next_in_rotation();
      if (other && other->attached_during_exit && has_exited(*other)) retire(*other);
    }
  });
}

void retire_vanished_threads() {
  for (const ThreadRef& thread : all_threads.copy()) {
    if (has_exited(*thread)) retire(*thread);
  }
}

void retire_some_vanished_threads() {
  for (std::size_t left = std::min(all_threads.size(), threads_probed_per_turn); left > 0; --left) {
    const ThreadRef thread = all_threads.next_in_rotation();
    if (thread && has_exited(*thread)) retire(*thread);
  }
}

}  // namespace observatory::detail
