#include "recorder/thread_state.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/hash_index.h"

namespace observatory::detail {
namespace {

constexpr std::size_t first_frames = 16;
// More than an 8 MiB machine stack can recurse, so only phases that never end get here.
constexpr std::size_t max_frames = std::size_t{1} << 18;
// Links to (overflow) rows are bounded by no limit on paths. Past this many, each such call looks its row up.
constexpr std::size_t max_overflow_links = std::size_t{1} << 17;

constinit std::atomic<std::uint64_t> states_opened{0};

}  // namespace

ThreadState::~ThreadState() {
  for (Node* node = newest_node.get(); node != nullptr && node != &root;) delete std::exchange(node, node->older);
  if (Block<Frame>* frames = stack.load(std::memory_order_relaxed)) {
    for (const Frame& frame : frames->items()) delete frame.detail.get();
    Block<Frame>::free(frames);
  }
}

void ThreadState::open() {
  stack = Block<Frame>::make(0, first_frames);
  bottom = stack.load()->data();
  serial = ++states_opened;
  // Each thread starts at a pseudo-random token, so that one is never mistaken for another thread's.
  last_token = mix(mix(0, serial), 0) / token_step * token_step;
  bottom->token.set(last_token);
  bottom->node.set(&root);
  top.set(bottom);
  recent_nodes.fill(&root);
  newest_node.set(&root);
  last_frame = bottom + first_frames - 1;
  fast_limit.set(choose_fast_path());
  flags = slow_clock | settings_changed;
}

Node& ThreadState::add_node(const Path& path) {
  if (&path == &root_path) return root;
  nodes.reserve_one();
  auto* node = new Node(path);
  node->older = newest_node.get();
  nodes.insert(*node);
  newest_node.publish(node);
  return *node;
}

Node& ThreadState::child_of(Node& parent, Name& child_name) {
  if (Node* known = parent.children.find(child_name.id)) return *known;
  const Path& path = path_under(*parent.path, child_name);
  const bool linked = !path.in_overflow || ++overflow_links <= max_overflow_links;
  if (linked) parent.children.reserve_one();
  Node& child = node_of(path);
  if (linked) parent.children.insert(child);
  return child;
}

bool ThreadState::grow_stack(std::size_t count) {
  Block<Frame>* old = stack.load(std::memory_order_relaxed);
  const auto depth = static_cast<std::size_t>(top.get() - bottom);
  if (depth + count >= max_frames) return false;
  auto* grown = Block<Frame>::make(0, static_cast<std::uint32_t>(std::bit_ceil(depth + count + 1)));
  std::ranges::copy(old->items(), grown->data());
  if (innermost_detail != nullptr) innermost_detail = grown->data() + (innermost_detail - bottom);
  bottom = grown->data();
  top.publish(bottom + depth);
  reclaimer.replace(stack, grown);
  last_frame = bottom + grown->size - 1;
  fast_limit.set(choose_fast_path());
  return true;
}

}  // namespace observatory::detail
