#include "history/replies.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/saturation.h"

namespace observatory::server_detail::history {
namespace {

using nlohmann::json;

/// More than the chart has bands, so that a band seldom loses a step to the rest.
constexpr std::size_t names_in_step = 16;

/// A JSON object that is safe to destroy when memory has run out. nlohmann's noexcept destructor allocates for any
/// container that has elements, so this empties them from the leaves up. For the same reason, add containers to it
/// while they are empty and fill them in place.
struct JsonDocument {
  JsonDocument() = default;
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument() { clear(root); }

  static void clear(json& value) noexcept {
    if (auto* array = value.get_ptr<json::array_t*>()) {
      for (json& element : *array) clear(element);
    } else if (auto* object = value.get_ptr<json::object_t*>()) {
      for (auto& member : *object) clear(member.second);
    }
    value.clear();
  }

  [[nodiscard]] std::string text() const { return root.dump(-1, ' ', false, json::error_handler_t::replace); }

  json root = json::object();
};

/// A time and the slot of its name.
using NameTimes = std::vector<std::pair<std::uint64_t, Slot>>;

/// Also takes `values` from the end of the step back to its start.
NameTimes undo_name_times(const Changes& changes, Values& values) {
  NameTimes times;
  for_each_change(changes, [&](Slot name, std::uint64_t amount) {
    const double ns = unpack_sum(values[name]) - unpack_sum(values[name] - amount);
    if (ns > 0) times.emplace_back(detail::saturated(ns), name);
    values[name] -= amount;
  });
  return times;
}

/// Lists the largest in `names`, and gives the total of all.
std::uint64_t list_largest(json& names, NameTimes times, const PhaseCells& phases) {
  std::uint64_t total_ns = 0;
  for (const auto& time : times) total_ns += time.first;
  const std::size_t listed = std::min(times.size(), names_in_step);
  std::partial_sort(times.begin(), times.begin() + static_cast<std::ptrdiff_t>(listed), times.end(), std::greater());
  times.resize(listed);
  names = json::array();
  for (const auto& [ns, name] : times) {
    json& pair = names.emplace_back(json::array());
    pair.push_back(std::string(phases.name(name)));
    pair.push_back(ns);
  }
  return total_ns;
}

json& add_step(json& steps, const Step& step) {
  json& out = steps.emplace_back(json::object());
  out["from_ms"] = to_ms(step.from_ns);
  out["to_ms"] = to_ms(step.to_ns);
  return out;
}

struct TrendSource {
  Track track;
  Trend trend;
};

std::optional<TrendSource> find_trend(const Index& index, std::uint64_t id) {
  if (const auto self = index.phases.self_of_path(id)) return TrendSource{path_track, {*self}};
  if (const auto self = index.phases.self_of_name(id)) return TrendSource{name_track, {*self}};
  if (const auto live = index.functions.live_bytes_of_path(id)) return TrendSource{function_track, {*live}};
  if (const auto trend = index.metrics.trend(id)) return TrendSource{metric_track, *trend};
  return std::nullopt;
}

/// nlohmann writes NaN and the infinities as null.
json trend_value(const TrendSource& source, const Values& values) {
  const Trend& trend = source.trend;
  if (trend.present && values[*trend.present] == 0) return nullptr;
  const std::uint64_t bits = values[trend.value];
  if (trend.packed) return unpack(bits);
  if (trend.fraction) return static_cast<double>(bits) + unpack(values[*trend.fraction]);
  return source.track == metric_track || bits <= exact_sums ? json(bits) : json(unpack_sum(bits));
}

std::string hexadecimal(std::uint64_t id) {
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), id, 16).ptr};
}

}  // namespace

std::string timeline_json(const Timeline& timeline, std::uint64_t since_ms) {
  JsonDocument reply;
  std::size_t coarsest = 1;
  json& steps = reply.root["steps"] = json::array();
  const PhaseCells& phases = timeline.index().phases;
  Values self = timeline.latest(name_track);
  Values computing = timeline.latest(computing_track);
  const auto& all = timeline.steps();
  for (const Step& step : all) coarsest = std::max(coarsest, step.samples);
  for (auto step = all.rbegin(); step != all.rend() && to_ms(step->to_ns) > since_ms; ++step) {
    json& out = add_step(steps, *step);
    NameTimes spent = undo_name_times(step->changes[name_track], self);
    std::erase_if(spent, [&](const auto& time) { return phases.is_idle_name(time.second); });
    out["total_ns"] = list_largest(out["self_ns"], std::move(spent), phases);
    NameTimes computed = undo_name_times(step->changes[computing_track], computing);
    if (step->is_split) out["total_computing_ns"] = list_largest(out["computing_ns"], std::move(computed), phases);
  }
  std::reverse(steps.begin(), steps.end());
  reply.root["scope"] = timeline.is_too_large() ? "none" : "all";
  reply.root["bytes"] = timeline.bytes();
  reply.root["max_bytes"] = timeline.max_bytes();
  reply.root["origin_unix_ms"] = timeline.origin_unix_ms();
  reply.root["first_ms"] = timeline.first_ms();
  reply.root["last_ms"] = timeline.last_ms();
  reply.root["coarsest"] = coarsest;
  reply.root["shortened"] = timeline.shortened();
  return reply.text();
}

std::string trends_json(const Timeline& timeline, const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) {
  JsonDocument reply;
  json& times = reply.root["times_ms"] = json::array();
  json& values = reply.root["values"] = json::object();
  std::map<json*, TrendSource> sources;  // By the array to fill.
  std::map<Track, Values> tracks;
  for (const std::uint64_t id : ids) {
    const std::optional<TrendSource> source = find_trend(timeline.index(), id);
    if (!source) continue;
    sources.emplace(&(values[hexadecimal(id)] = json::array()), *source);
    if (!tracks.contains(source->track)) tracks[source->track] = timeline.latest(source->track);
  }
  const auto add_sample = [&](std::uint64_t ms) {
    times.push_back(ms);
    for (auto& [array, source] : sources) array->push_back(trend_value(source, tracks[source.track]));
  };
  if (timeline.last_ms() >= since_ms) add_sample(timeline.last_ms());
  // The step that holds `since_ms` is taken whole, so that the page has a sample to take the first rate from.
  const auto& steps = timeline.steps();
  for (auto step = steps.rbegin(); step != steps.rend() && to_ms(step->to_ns) > since_ms; ++step) {
    for (auto& track : tracks) {
      for_each_change(step->changes[track.first], [&](Slot slot, std::uint64_t by) { track.second[slot] -= by; });
    }
    add_sample(to_ms(step->from_ns));
  }
  std::reverse(times.begin(), times.end());
  for (json& array : values) std::reverse(array.begin(), array.end());
  return reply.text();
}

std::string durations_json(const Timeline& timeline, const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) {
  PhaseCells::BoundsBySlot bounds;
  for (const std::uint64_t id : ids) timeline.index().phases.add_bounds_of_path(id, bounds);
  JsonDocument reply;
  json& steps = reply.root["steps"] = json::array();
  for (const Step& step : timeline.steps()) {
    if (to_ms(step.to_ns) <= since_ms) continue;
    std::map<std::uint64_t, std::uint64_t> counts;
    for_each_change(step.changes[path_track], [&](Slot slot, std::uint64_t amount) {
      const auto bound = bounds.find(slot);
      if (bound != bounds.end() && static_cast<std::int64_t>(amount) > 0) counts[bound->second] += amount;
    });
    if (counts.empty()) continue;
    json& buckets = add_step(steps, step)["buckets"] = json::array();
    for (const auto& [le_ns, count] : counts) {
      json& pair = buckets.emplace_back(json::array());
      pair.push_back(le_ns);
      pair.push_back(count);
    }
  }
  return reply.text();
}

}  // namespace observatory::server_detail::history
