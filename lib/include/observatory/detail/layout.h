// The parts of a thread's state that inline code touches. The library's own types start with these.
#pragma once

#include <observatory/detail/cell.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace observatory::detail {

struct Frame;
struct Node;

/// Names one call of a phase. Zero is a call that is not being recorded.
using Token = std::uint64_t;

/// Tokens are this far apart, which leaves a frame the low bits for its marks.
inline constexpr Token token_step = 1024;

/// Names one series: its slot in the low half, the slot's generation in the high half. Zero is an unset handle.
using SeriesKey = std::uint64_t;

/// The static record of one macro call. The library fills in `id` on first use and keeps no pointer to it.
struct Site {
  std::string_view name;
  std::atomic<std::uint64_t> id{0};
};

/// One thread's share of one series. `key` says whose share it is, so a handle of a removed series misses.
struct SeriesCell {
  std::atomic<SeriesKey> key{~SeriesKey{0}};
  std::atomic<std::uint64_t> value{0};
};

inline constexpr std::uint32_t cells_per_page = 128;

inline constexpr std::uint32_t cached_page_count = 64;

/// One counter's share of one node.
struct CounterCell {
  Cell<SeriesKey> key{~SeriesKey{0}};
  Sum value{};
  Cell<CounterCell*> next{};
};

/// The fields of a Node that inline code reads.
struct NodeHead {
  std::uint32_t name_id = 0;
  Node* last_outer = nullptr;  ///< Under the sampled clock, the caller from which this node was last entered.
  Sum untimed_calls{};         ///< Finished calls that have no duration.
  CounterCell counters{};      ///< Heads a list. It is unused until its key is set.
};

/// The fields of a Frame that inline code reads. A reader checks that `token` is the same before and after it reads the
/// rest, which is why the owner writes the token first and publishes the rest.
struct FrameHead {
  Cell<Token> token;
  Cell<Node*> node;
  /// Zero under the sampled clock until the sampler, the one other writer, stamps it.
  std::atomic<std::uint64_t> start{0};
};

inline constexpr std::ptrdiff_t frame_bytes = 96;

/// Reasons not to take the fast path. With none set, a phase reads the CPU's counter and touches only its own cells.
enum ThreadFlag : std::uint32_t {
  settings_changed = 1,  ///< Set by any thread, cleared by the owner.
  ended_elsewhere = 2,   ///< Likewise: another thread has ended one of its phases.
  cannot_record = 4,
  slow_clock = 8,
  sampled_clock = 16,
  clock_moved = 32,  ///< As settings_changed: the conversion of the counter to time is out of date.
  pending_requests = settings_changed | ended_elsewhere | clock_moved,
};

inline constexpr std::uint32_t recent_node_count = 128;

/// Per-thread fields that inline code reads.
struct ThreadCells {
  /// A page of cells for each page number modulo the count. An unused entry, and every entry while recording is
  /// switched off, points to a sentinel page, so look-ups fail.
  std::array<std::atomic<SeriesCell*>, cached_page_count> cached_pages;
  std::atomic<std::uint32_t> flags{cannot_record};
  Cell<Frame*> top{};
  /// A fast path is taken only while `top` is below this. It is null during one, so that a signal handler which
  /// interrupts it records nothing.
  Cell<Frame*> fast_limit{};
  Token last_token = 0;
  /// Under the sampled clock, the node last entered for each name id modulo the count. A node found through the stack
  /// is known late, and the store to its count would hold up the next phase's loads. Unused entries hold the root.
  std::array<Node*, recent_node_count> recent_nodes{};
};

inline NodeHead& head_of(Node* node) noexcept { return *reinterpret_cast<NodeHead*>(node); }
inline FrameHead& head_of(Frame* frame) noexcept { return *reinterpret_cast<FrameHead*>(frame); }

inline Frame* frame_beside(Frame* frame, std::ptrdiff_t steps) noexcept {
  return reinterpret_cast<Frame*>(reinterpret_cast<char*>(frame) + steps * frame_bytes);
}

}  // namespace observatory::detail
