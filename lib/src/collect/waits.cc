#include "collect/waits.h"

#include <algorithm>
#include <vector>

#include "clock/wall_clock.h"
#include "record/process.h"
#include "record/threads.h"

namespace observatory::detail {
namespace {

constexpr std::uint64_t minus_one = ~std::uint64_t{0};

/// Calls `take(path id, extras)` for each node that a Task has left or come to.
template <class Take>
void for_each_wait(const ThreadState& thread, Take take) {
  for (const Node* node = thread.newest_node.read(); node != nullptr; node = node->older) {
    const NodeExtras* extras = node->extras.read();
    if (extras != nullptr && (extras->suspensions.calls() | extras->resumptions.calls()) != 0) {
      take(node->path->id, *extras);
    }
  }
}

template <class Take>
void for_each_wait(Take take) {
  std::vector<ThreadState*> threads;
  copy_threads(threads);
  for (const ThreadState* thread : threads) for_each_wait(*thread, take);
}

}  // namespace

void Waits::add_moments(Balance& balance, const WaitCell& cell, std::uint64_t sign) noexcept {
  const std::optional<Moments> moments = cell.moments();
  balance.unread = balance.unread || !moments;
  if (!moments) return;
  balance.moments.count += sign * moments->count;
  balance.moments.sum_ns += sign * moments->sum_ns;
}

void Waits::make_room_for(const ThreadState& thread) {
  for_each_wait(thread, [&](std::uint32_t id, const NodeExtras& /*extras*/) { retired_.try_emplace(id); });
}

void Waits::retire(const ThreadState& thread) {
  for_each_wait(thread, [&](std::uint32_t id, const NodeExtras& extras) {
    Balance& balance = retired_[id];
    balance.calls += extras.suspensions.calls() - extras.resumptions.calls();
    add_moments(balance, extras.suspensions, 1);
    add_moments(balance, extras.resumptions, minus_one);
  });
}

// Tasks move on while threads are read, so the order is what keeps each figure from being too high. Time: `now`
// first, then resumptions, then suspensions. Each resumption that is read then has its suspension, and a suspension
// that is read alone lasted until `now` at least. Calls: suspensions before resumptions.
void Waits::settle(TotalsByPath& paths) {
  if (!process_state.has_tasks) return;
  auto balances = retired_;
  for_each_wait([&](std::uint32_t id, const NodeExtras& extras) { balances[id].calls += extras.suspensions.calls(); });
  const auto now_ns = static_cast<std::uint64_t>(wall_ns());
  for_each_wait([&](std::uint32_t id, const NodeExtras& extras) {
    balances[id].calls -= extras.resumptions.calls();
    add_moments(balances[id], extras.resumptions, minus_one);
  });
  for_each_wait([&](std::uint32_t id, const NodeExtras& extras) { add_moments(balances[id], extras.suspensions, 1); });

  for (const auto& [id, balance] : balances) {
    const bool lost = path_by_id(id).wait_lost;
    const auto wait_ns = static_cast<std::int64_t>(balance.moments.count * now_ns - balance.moments.sum_ns);
    std::uint64_t& reported_ns = retired_[id].reported_ns;
    if (wait_ns > 0 && !lost && !balance.unread) reported_ns = std::max<std::uint64_t>(reported_ns, wait_ns);
    paths[id].wait_ns = reported_ns;
    if (static_cast<std::int64_t>(balance.calls) > 0 && !lost) paths[id].open += balance.calls;
  }
}

}  // namespace observatory::detail
