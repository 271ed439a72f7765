#include "history/history.h"

#include <mutex>

#include "history/replies.h"

namespace observatory::server_detail {

struct History::State {
  explicit State(std::size_t max_bytes) : timeline(max_bytes) {}

  std::mutex mutex;
  history::Timeline timeline;
};

History::History(std::size_t max_bytes) : state_(std::make_unique<State>(max_bytes)) {}
History::~History() = default;

void History::add(const Snapshot& snapshot) noexcept {
  const std::lock_guard lock(state_->mutex);
  state_->timeline.add(snapshot);
}

bool History::is_too_large() const {
  const std::lock_guard lock(state_->mutex);
  return state_->timeline.is_too_large();
}

std::optional<Snapshot> History::at(std::uint64_t ms, bool after) const {
  const std::lock_guard lock(state_->mutex);
  if (state_->timeline.is_too_large()) return std::nullopt;
  return state_->timeline.at(ms, after);
}

std::string History::timeline_json(std::uint64_t since_ms) const {
  const std::lock_guard lock(state_->mutex);
  return history::timeline_json(state_->timeline, since_ms);
}

std::string History::trends_json(const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) const {
  const std::lock_guard lock(state_->mutex);
  return history::trends_json(state_->timeline, ids, since_ms);
}

std::string History::durations_json(const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) const {
  const std::lock_guard lock(state_->mutex);
  return history::durations_json(state_->timeline, ids, since_ms);
}

}  // namespace observatory::server_detail
