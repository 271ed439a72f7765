#include "process/call_board.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <new>

namespace observatory::server_detail {
namespace {

/// Each slow call holds a thread. Past the first limit only proven callees are called, and past the second none.
constexpr std::size_t max_slow_calls = 64;
constexpr std::size_t max_slow_calls_with_proven = 72;
constexpr std::size_t max_slow_callees_remembered = 256;

constinit std::atomic<CallBoard*> current_call_board{nullptr};

}  // namespace

CallBoard& CallBoard::of_this_process() {
  CallBoard* known = current_call_board;
  if (known != nullptr && known->process_.is_current()) return *known;
  // The parent's is leaked: a thread that did not come along may have been changing it.
  auto made = std::make_unique<CallBoard>();
  return current_call_board.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

CallBoard::Admission CallBoard::admission(const void* callee) const noexcept {
  if (slow_.empty()) return Admission::now;
  const auto is_stuck = [now = deadline_clock::now()](const SlowCall& call) { return call.stuck_from <= now; };
  if (const auto own = std::ranges::find(slow_, callee, &SlowCall::callee); own != slow_.end()) {
    return is_stuck(*own) ? Admission::never : Admission::later;
  }
  if (on_trial_.contains(callee)) return Admission::later;
  if (slow_.size() < (is_proven(callee) ? max_slow_calls_with_proven : max_slow_calls)) return Admission::now;
  return std::ranges::all_of(slow_, is_stuck) ? Admission::never : Admission::later;
}

std::chrono::nanoseconds CallBoard::patience(const void* callee) const noexcept {
  const auto known = longer_patience_.find(callee);
  return known == longer_patience_.end() ? usual_patience : known->second;
}

bool CallBoard::is_slow(const void* callee) const noexcept {
  return std::ranges::find(slow_, callee, &SlowCall::callee) != slow_.end();
}

void CallBoard::begin_trial(const void* callee) noexcept {
  try {
    if (!slow_.empty() && !is_proven(callee)) on_trial_.insert(callee);
  } catch (const std::bad_alloc&) {  // Another request may then try it too.
  }
}

CallBoard::SlowCalls::iterator CallBoard::add_slow(const void* callee, Instant began) {
  proven_.erase(callee);
  return slow_.insert(slow_.end(), {callee, began});
}

void CallBoard::end_slow(SlowCalls::iterator call) noexcept {
  const void* callee = call->callee;
  const std::chrono::nanoseconds took = deadline_clock::now() - call->began;
  slow_.erase(call);
  if (slow_.empty()) proven_.clear();
  // A callee that always takes two seconds is slow, not stuck.
  longer_patience_.erase(callee);
  if (2 * took <= usual_patience || took >= max_patience) return;
  if (longer_patience_.size() == max_slow_callees_remembered) longer_patience_.erase(longer_patience_.begin());
  try {
    longer_patience_[callee] = std::min<std::chrono::nanoseconds>(2 * took, max_patience);
  } catch (const std::bad_alloc&) {  // It keeps the usual patience.
  }
}

void CallBoard::end_quick(const void* callee) noexcept {
  longer_patience_.erase(callee);
  try {
    if (!slow_.empty()) proven_.insert(callee);
  } catch (const std::bad_alloc&) {  // It can prove itself next time.
  }
}

}  // namespace observatory::server_detail
