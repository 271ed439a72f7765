// Everything that one thread records, behind its one thread-local pointer.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/block.h"
#include "base/object_pool.h"
#include "recorder/clock/offset_clock.h"
#include "recorder/clock/stamp.h"
#include "recorder/call_observer.h"
#include "recorder/frame.h"
#include "recorder/layout.h"
#include "recorder/node.h"
#include "features/cpu_split/off_cpu_meter.h"
#include "recorder/recent_names.h"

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

using Page = std::atomic<SeriesCell*>;

/// A histogram's cell points at a Block<Sum> laid out like this: the address of the bounds, the bits of the sum, and
/// a count for each bound and for infinity.
struct HistogramWords {
  static constexpr std::size_t bounds = 0;
  static constexpr std::size_t sum = 1;
  static constexpr std::size_t first_count = 2;
};

/// The sentinel page, in which no key matches. Never written.
inline constinit std::array<SeriesCell, cells_per_page> unused_cells;
constexpr SeriesCell* empty_page() noexcept { return unused_cells.data(); }

template <std::size_t... index>
constexpr auto empty_pages(std::index_sequence<index...> /*each*/) noexcept {
  return std::array<std::atomic<SeriesCell*>, sizeof...(index)>{(static_cast<void>(index), empty_page())...};
}

/// Threads: the owner, except for cells and atomics, which any thread may read, and where a lock is named.
struct ThreadState : ThreadCells {
  /// A state on which every fast path misses, and which is never written.
  constexpr ThreadState() noexcept : ThreadCells{empty_pages(std::make_index_sequence<cached_page_count>())} {}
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
  /// The same, when the first observer has come or the last has gone.
  [[nodiscard]] Frame* switch_log() noexcept {
    log.reset(!observers.empty());
    return choose_fast_path();
  }

  /// Right while the timeline follows the wall time, for a stamp taken since it began to. Threads: any.
  [[nodiscard]] std::int64_t wall_ns_at(Stamp stamp) const noexcept { return stamp.ns() - clock.get().offset_ns(); }

  [[nodiscard, gnu::always_inline]] bool is_notable_stretch(Stamp now) const noexcept {
    return (now - last_stamp).count >= notable_stretch.count;
  }

  [[nodiscard]] bool has(std::uint32_t mask) const noexcept {
    return (flags.load(std::memory_order_relaxed) & mask) != 0;
  }

  Stamp last_stamp;                          ///< No stamp of this thread is lower than the one before.
  HalfNs notable_stretch = only_steps_back;  ///< A transition this far from `last_stamp` takes the general path.
  std::uint64_t counter_scale = 0;
  Stamp counter_origin;  ///< The stamp at tick zero.
  CallLog log;
  LiveBytes live;
  std::uint64_t unmatched_frees_seen = 0;  ///< Of all threads, when `live.doubt` was last brought up to date.
  std::uint64_t foreign_frees_seen = 0;    ///< The other threads' part of that.
  Sum resets;  ///< How many this thread has caught up with. Its recent maxima mean nothing while it is behind.

  Frame* bottom = nullptr;               ///< Not a phase: it stands for the root.
  Frame* last_frame = nullptr;           ///< The last that `stack` has room for.
  std::size_t innermost_detail = 0;      ///< The depth of the innermost frame with a detail; zero for none.
  std::vector<CallObserver*> observers;  ///< Owned; outermost first.
  ObjectPool<8> observer_pool;

  std::atomic<Block<Frame>*> stack{nullptr};
  std::atomic<Block<Page>*> directory{nullptr};
  std::span<Page> pages;  ///< The items of `directory`.
  DeferredReclaimer reclaimer;

  Node root;
  Cell<Node*> newest_node{};  ///< Heads the list of all nodes, `root` included.
  NodeTable<&NodeHead::path_id> nodes;
  RecentNames recent_names;
  std::size_t overflow_links = 0;
  std::uint64_t budget_changes = 0;
  ObjectPool<32> task_pool;

  Cell<ThreadClock> clock;
  clockid_t cpu_clock = 0;
  OffCpuMeter off_cpu;
  std::optional<int> sample_timer;  ///< Under the thread list's lock.
  std::uint64_t id = 0;             ///< The operating system's, which a later thread may get again.
  std::uint64_t serial = 0;         ///< Never used again.
  /// Set once the owner is done with this state. Release pairs with the acquire in has_exited().
  std::atomic<bool> exited{false};
  std::uint32_t traced_classes = 0;   ///< A bit for each of the trace's rings that it has written to.
  bool is_scratch = false;            ///< It only serves to measure what recording costs.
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

/// Charges a record to the calling thread's innermost phase, if that thread records.
inline void count_record(RecordKind kind) noexcept {
  if (const Frame* top = obs_detail_this_thread->top.get()) top->node.get()->count(kind);
}

}  // namespace observatory::detail
