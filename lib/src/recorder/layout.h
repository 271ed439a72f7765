// The parts of a thread's state that inline code touches. The library's own types start with these.
#pragma once

#include <observatory/detail/recording.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "recorder/cell.h"
#include "recorder/cell_memory.h"

namespace observatory::detail {

struct Frame;
struct Node;

/// Tokens are this far apart, which leaves a frame the low bits for its marks.
inline constexpr Token token_step = obs_detail_token_step;

/// One thread's share of one series. `key` says whose share it is, so a handle of a removed series misses.
struct SeriesCell {
  std::atomic<SeriesKey> key{~SeriesKey{0}};
  std::atomic<std::uint64_t> value{0};
};

inline constexpr std::uint32_t cells_per_page = obs_detail_cells_per_page;

inline constexpr std::uint32_t cached_page_count = obs_detail_cached_pages;

using Page = std::atomic<SeriesCell*>;

/// The sentinel page, in which no key matches. Never written.
inline constinit std::array<SeriesCell, cells_per_page> unused_cells;
constexpr SeriesCell* empty_page() noexcept { return unused_cells.data(); }

template <std::size_t... index>
constexpr auto empty_pages(std::index_sequence<index...> /*each*/) noexcept {
  return std::array<Page, sizeof...(index)>{(static_cast<void>(index), empty_page())...};
}

/// One counter's share of one node.
struct CounterCell : InCellMemory {
  Cell<SeriesKey> key{~SeriesKey{0}};
  Sum value{};
  Cell<CounterCell*> next{};
};

/// The fields of a Node that inline code reads.
struct NodeHead {
  CounterCell counters{};      ///< Heads a list. It is unused until its key is set.
  Sum untimed_calls{};         ///< Finished calls that have no duration.
  Node* last_outer = nullptr;  ///< Under the sampled clock, the caller from which this node was last entered.
  // Last, so that they share a cache line with what a timed call goes on to write.
  std::uint32_t name_id = 0;
  std::uint32_t path_id = 0;
};

/// The fields of a Frame that inline code reads. A reader checks that `token` is the same before and after it reads the
/// rest, which is why the owner writes the token first and publishes the rest.
struct FrameHead {
  Cell<Token> token;
  Cell<Node*> node;
  /// Zero under the sampled clock until the sampler, the one other writer, stamps it.
  std::atomic<std::uint64_t> start{0};
};

inline constexpr std::ptrdiff_t frame_bytes = obs_detail_frame_bytes;

/// Reasons not to take the fast path. With none set, a phase reads the CPU's counter and touches only its own cells.
enum ThreadFlag : std::uint32_t {
  settings_changed = 1,  ///< Set by any thread, cleared by the owner.
  ended_elsewhere = 2,   ///< Likewise: another thread has ended one of its phases.
  cannot_record = 4,
  slow_clock = 8,
  sampled_clock = 16,
  /// As settings_changed, but cheap: the thread takes the general path once, and looks at the clock's conversion again.
  check_in = 32,
  pending_requests = settings_changed | ended_elsewhere | check_in,
  any_flag = ~0U,
};

inline constexpr std::uint32_t recent_node_count = obs_detail_recent_nodes;

/// Per-thread fields that inline code reads.
struct ThreadCells : InCellMemory {
  /// A page of cells for each page number modulo the count. An unused entry, and every entry while recording is
  /// switched off, points to a sentinel page, so look-ups fail.
  std::array<Page, cached_page_count> cached_pages = empty_pages(std::make_index_sequence<cached_page_count>());
  std::atomic<std::uint32_t> flags{cannot_record};
  Cell<Frame*> top{};
  /// A fast path is taken only while `top` is below this. It is null during one, so that a signal handler which
  /// interrupts it records nothing and a reader knows that a transition is under way.
  Cell<Frame*> fast_limit{};
  Token last_token = 0;
  /// Under the sampled clock, the node last entered for each name id modulo the count. A node found through the stack
  /// is known late, and the store to its count would hold up the next phase's loads. Unused entries hold the root.
  std::array<Node*, recent_node_count> recent_nodes{};
};

// detail/fast_paths.h sees these through structs of its own, which C can compile.
#define OBS_SAME_PLACE(Own, View, member) static_assert(offsetof(Own, member) == offsetof(View, member))
static_assert(sizeof(SeriesCell) == sizeof(obs_detail_series_cell) && sizeof(obs_detail_frame) == frame_bytes);
static_assert(cells_per_page * sizeof(SeriesCell) == 256 * sizeof(std::uint64_t));
static_assert(+ended_elsewhere == +obs_detail_ended_elsewhere && +sampled_clock == +obs_detail_sampled_clock);
OBS_SAME_PLACE(SeriesCell, obs_detail_series_cell, value);
OBS_SAME_PLACE(CounterCell, obs_detail_counter_cell, value);
OBS_SAME_PLACE(CounterCell, obs_detail_counter_cell, next);
OBS_SAME_PLACE(NodeHead, obs_detail_node, last_outer);
OBS_SAME_PLACE(NodeHead, obs_detail_node, untimed_calls);
OBS_SAME_PLACE(NodeHead, obs_detail_node, name_id);
OBS_SAME_PLACE(FrameHead, obs_detail_frame, node);
OBS_SAME_PLACE(FrameHead, obs_detail_frame, start);
OBS_SAME_PLACE(ThreadCells, obs_detail_thread, flags);
OBS_SAME_PLACE(ThreadCells, obs_detail_thread, top);
OBS_SAME_PLACE(ThreadCells, obs_detail_thread, fast_limit);
OBS_SAME_PLACE(ThreadCells, obs_detail_thread, last_token);
OBS_SAME_PLACE(ThreadCells, obs_detail_thread, recent_nodes);
#undef OBS_SAME_PLACE

inline std::string_view name_of(const Site& site) noexcept {
  return site.size == 0 ? std::string_view(site.name) : std::string_view(site.name, site.size);
}

/// Sets or clears a bit of obs_detail_mode, in one order with every other sequentially consistent operation.
inline void set_mode(std::uint8_t bit, bool on) noexcept {
  if (on) {
    __atomic_fetch_or(&obs_detail_mode, bit, __ATOMIC_SEQ_CST);
  } else {
    __atomic_fetch_and(&obs_detail_mode, static_cast<std::uint8_t>(~bit), __ATOMIC_SEQ_CST);
  }
}

inline NodeHead& head_of(Node* node) noexcept { return *reinterpret_cast<NodeHead*>(node); }
inline FrameHead& head_of(Frame* frame) noexcept { return *reinterpret_cast<FrameHead*>(frame); }

inline Frame* frame_beside(Frame* frame, std::ptrdiff_t steps) noexcept {
  return reinterpret_cast<Frame*>(reinterpret_cast<char*>(frame) + steps * frame_bytes);
}

}  // namespace observatory::detail
