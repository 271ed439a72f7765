// Everything that one thread records, behind its one thread-local pointer.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/utf8.h"
#include "platform/clocks.h"
#include "recorder/block.h"
#include "recorder/clock/offset_clock.h"
#include "recorder/clock/stamp.h"
#include "recorder/frame.h"
#include "recorder/layout.h"
#include "recorder/node.h"
#include "recorder/observer_stack.h"

namespace observatory::detail {

enum class ThreadSource { wall, cpu };
using ThreadClock = OffsetClock<ThreadSource>;

/// The least that a step back of the clock reads as.
inline constexpr HalfNs only_steps_back{std::uint64_t{1} << 63};

/// A phase of this thread that another thread ended.
struct ForeignEnd {
  Token token;
  Stamp at;
};

/// Threads: the owner, except for cells and atomics, which any thread may read, and where a lock is named.
struct ThreadState : ThreadCells {
  /// A state on which every fast path misses, and which is never written.
  constexpr ThreadState() noexcept = default;
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState();

  /// Makes this a state that can record, with an empty stack.
  void open();
  [[nodiscard]] const Node* find_node(std::uint32_t path_id) const noexcept {
    return path_id == root_path.id ? &root : nodes.find(path_id);
  }
  Node& node_of(const Path& path) {
    Node* known = nodes.find(path.id);
    return known != nullptr ? *known : add_node(path);
  }
  Node& add_node(const Path& path);
  Node& child_of(Node& parent, Name& child_name);
  [[nodiscard]] bool has_room_for_frames(std::size_t count) const noexcept {
    return count <= static_cast<std::size_t>(last_frame - top.get());
  }
  /// Makes room for `count` more frames, and says whether the stack may be that deep.
  bool reserve_frames(std::size_t count) { return has_room_for_frames(count) || grow_stack(count); }
  bool grow_stack(std::size_t count);
  /// The open frame with this token, else null.
  [[nodiscard]] Frame* find_frame(Token token) const noexcept {
    for (Frame* frame = top.get();; --frame) {
      if (frame->bare_token() == token) return frame;
      if (frame == bottom) return nullptr;
    }
  }
  /// Sends new phases to the fast path that logs them while there is an observer, and to the plain one otherwise.
  /// Gives what `fast_limit` must be for that.
  [[nodiscard]] Frame* choose_fast_path() noexcept {
    log.frame_limit = observers.empty() ? nullptr : last_frame;
    return observers.empty() ? last_frame : bottom;
  }
  /// The same, when the first observer has come.
  [[nodiscard, gnu::always_inline]] Frame* start_log() noexcept {
    log.start(last_frame);
    return bottom;
  }
  /// And when the last has gone.
  [[nodiscard, gnu::always_inline]] Frame* stop_log() noexcept {
    log.stop();
    return last_frame;
  }

  /// Right while the timeline follows the wall time, for a stamp taken since it began to. Threads: any.
  [[nodiscard]] std::int64_t wall_ns_at(Stamp stamp) const noexcept { return stamp.ns() - clock.get().offset_ns(); }

  /// Threads: the owner.
  [[nodiscard, gnu::always_inline]] bool is_notable_stretch(Stamp now) const noexcept {
    return (now - last_stamp.own()).count >= notable_stretch.count;
  }

  [[gnu::always_inline]] Stamp set_last_stamp(Stamp now) noexcept {
    last_stamp.publish(now);
    return now;
  }

  [[nodiscard]] bool has(std::uint32_t mask) const noexcept {
    return (flags.load(std::memory_order_relaxed) & mask) != 0;
  }

  // Its timeline.
  Cell<Stamp> last_stamp;                    ///< No stamp of this thread is lower than the one before.
  HalfNs notable_stretch = only_steps_back;  ///< A transition this far from `last_stamp` takes the general path.
  std::uint64_t counter_scale = 0;
  Stamp counter_origin;  ///< The stamp at tick zero.
  Cell<ThreadClock> clock;
  Cell<bool> in_transition;  ///< On the general path. See Transition.
  CpuClock cpu_clock{};
  /// Set with `notable_stretch`, and called at the end of each such stretch. It gives the stamp to go on from.
  Stamp (*end_notable_stretch)(ThreadState& thread, Stamp now) noexcept = nullptr;

  // Its stack.
  CallLog log;
  LiveBytes live;
  std::uint64_t doubt_as_of = 0;  ///< What all threads had freed of others' when `live.doubt` was last updated.
  Frame* bottom = nullptr;        ///< Not a phase: it stands for the root.
  Frame* last_frame = nullptr;    ///< The last that `stack` has room for.
  const Frame* innermost_detail = nullptr;  ///< The innermost frame that has a detail, if any.
  ObserverStack observers;
  std::atomic<Block<Frame>*> stack{nullptr};
  DeferredReclaimer reclaimer;

  // Its nodes.
  Node root;
  Cell<Node*> newest_node{};  ///< Heads the list of all nodes, `root` included.
  NodeTable<&NodeHead::path_id> nodes;
  std::size_t overflow_links = 0;
  Sum resets;  ///< How many it has caught up with. Its recent maxima mean nothing while it is behind.
  std::uint64_t budget_changes = 0;

  FeatureParts<ThreadPart> parts;

  std::uint64_t id = 0;      ///< The operating system's, which a later thread may get again.
  std::uint64_t serial = 0;  ///< Never used again.
  /// Set once the owner is done with this state. Release pairs with the acquire in has_exited().
  std::atomic<bool> exited{false};
  box::Note* box_note = nullptr;
  bool attached_during_exit = false;  ///< It was made so late in its thread's exit that no destructor may follow.

  // Under the registry lock. Only the owner changes the name, so it may read that without.
  std::vector<ForeignEnd> foreign_ends;
  std::optional<CleanText> name;
  bool named_by_host = false;

  // ThreadList's.
  ThreadState* older = nullptr;
  ThreadState* newer = nullptr;
  bool listed = false;
  std::atomic<int> references{1};
};

inline ThreadState& current_state() noexcept { return *static_cast<ThreadState*>(obs_detail_this_thread); }

}  // namespace observatory::detail
