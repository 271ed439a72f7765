#include "history/history.h"

#include <algorithm>
#include <mutex>

#include "history/replies.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace history {
namespace {

constexpr std::size_t max_trend_ids = 256;

/// Hexadecimal ids with "-" between them.
std::optional<std::vector<std::uint64_t>> trend_ids(std::string_view text) {
  std::vector<std::uint64_t> ids;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('-', start), text.size());
    const auto id = ascii::number<std::uint64_t>(text.substr(start, end - start), 16);
    if (!id || ids.size() == max_trend_ids) return std::nullopt;
    ids.push_back(*id);
    start = end + 1;
  }
  return ids;
}

}  // namespace
}  // namespace history

struct History::State {
  explicit State(std::size_t max_bytes) : timeline(max_bytes) {}

  std::mutex mutex;
  history::Timeline timeline;
};

History::History(std::size_t max_bytes) : state_(std::make_unique<State>(max_bytes)) {}
History::~History() = default;

History::Scope History::scope() const {
  const std::lock_guard lock(state_->mutex);
  const history::Timeline& timeline = state_->timeline;
  if (timeline.has_given_up()) return Scope::nothing;
  return timeline.phases() != nullptr && timeline.metrics() == nullptr ? Scope::phases : Scope::all;
}

bool History::keeps_functions() const {
  const std::lock_guard lock(state_->mutex);
  return !state_->timeline.is_without_functions();
}

void History::add(const Snapshot& snapshot, bool with_metrics) {
  const std::lock_guard lock(state_->mutex);
  state_->timeline.add(snapshot, with_metrics);
}

std::optional<std::string> History::json(std::string_view name, const std::map<std::string, std::string>& query) const {
  const auto parameter = [&query](const char* key, std::string_view otherwise = {}) -> std::string_view {
    const auto entry = query.find(key);
    return entry == query.end() ? otherwise : entry->second;
  };
  std::unique_lock lock(state_->mutex);
  const history::Timeline& timeline = state_->timeline;
  if (name == "at") {
    const bool after = query.contains("after");
    const auto ms = ascii::number<std::uint64_t>(parameter(after ? "after" : "before"));
    if (!ms || timeline.phases() == nullptr) return std::nullopt;
    const Snapshot then = timeline.at(*ms, after);
    const bool without_functions = timeline.is_without_functions();
    lock.unlock();
    return history::dump_json(then, without_functions);
  }
  const auto since_ms = ascii::number<std::uint64_t>(parameter("since", "0"));
  if (!since_ms) return std::nullopt;
  if (name == "timeline") return history::timeline_json(timeline, *since_ms);
  const auto ids = history::trend_ids(parameter("ids"));
  if (name == "trends" && ids) return history::trends_json(timeline, *ids, *since_ms);
  return std::nullopt;
}

}  // namespace observatory::server_detail
