#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <cstdint>

#include "features/captures/run_tree.h"
#include "recorder/call_list.h"
#include "recorder/call_observer.h"

namespace observatory::detail {

struct HeldRun;

/// What one run keeps of its calls for the trace.
inline constexpr std::size_t max_calls_per_run = 1000;

/// Builds one Capture's tree, and the list of its longest calls, from its thread's log. Threads: as CallObserver.
class RunRecorder final : public CallObserver {
 public:
  /// A run that is never read costs no more than this.
  void begin(const Path& path, Stamp now) noexcept {
    state = State::unread;
    holder_ = nullptr;
    path_ = &path;
    started_ = now;
  }

  bool catch_up(ThreadState& thread) noexcept override;
  void give_up() noexcept override { state = State::failed; }
  void suspend(ThreadState& thread, Stamp now) noexcept override;
  void resume(Stamp now, std::uint64_t wait_ns) noexcept override;
  void restart(Stamp now) noexcept override;
  bool finish(ThreadState& thread, Stamp now, std::uint64_t duration_ns, Snapshot* result) noexcept override;

  /// If this run is to be kept, has it wait in `place` instead. That must outlive finish().
  void hold_in(HeldRun& place) noexcept { holder_ = &place; }

  // Whole once the end of the run has been read.
  [[nodiscard]] FlatTree tree() const { return tree_.flat(is_split_); }
  [[nodiscard]] const CallList& calls() const noexcept { return calls_; }
  [[nodiscard]] std::uint64_t calls_seen() const noexcept { return calls_seen_; }

 private:
  using Word = CallLog::Word;

  bool start_reading();
  /// As catch_up(), but it throws.
  bool read_log(ThreadState& thread);
  /// Gives the start of the next event, or null if it cannot be read now.
  const Word* read_other_event(const ThreadState& thread, const Word* event);
  /// The call stops running on this thread.
  void list_turn(const ThreadState& thread, const RunTree::OpenCall& call, Stamp now, const SharedText* detail);
  void list_call(const ThreadState& thread, const RunTree::OpenCall& call, Stamp now, const SharedText* detail);
  void forget_calls(std::uint64_t least_ns) noexcept;
  [[nodiscard]] Snapshot to_snapshot(std::uint64_t duration_ns) const;

  bool is_split_ = false;
  HeldRun* holder_ = nullptr;
  const Path* path_ = nullptr;
  Stamp started_;
  RunTree tree_;
  CallList calls_;
  std::uint64_t least_listed_ns_ = 0;
  std::uint64_t calls_seen_ = 0;
};

}  // namespace observatory::detail
