#include "history/replies.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace observatory::server_detail::history {
namespace {

/// More than the chart has bands, so that a band seldom loses a step to the rest.
constexpr std::size_t names_in_step = 16;

template <class Number, class... Base>
std::string number_text(Number number, Base... base) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, base...).ptr};
}

/// A snapshot's strings are valid UTF-8 already.
std::string quoted_text(std::string_view text) {
  std::string out = "\"";
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x20 && byte != '"' && byte != '\\') {
      out += byte;
    } else {
      out += (code < 0x10 ? "\\u000" : "\\u00") + number_text(code, 16);
    }
  }
  return out + '"';
}

void append_item(std::string& list, const std::string& item) {
  if (!list.empty()) list += ',';
  list += item;
}

std::string step_json(const Step& step, const PhaseCells& phases) {
  std::vector<std::pair<std::int64_t, Slot>> times;
  std::int64_t total_ns = 0;
  for_each_change(step.changes[name_track], [&](Slot name, std::uint64_t amount) {
    const auto ns = static_cast<std::int64_t>(amount);
    if (ns <= 0) return;
    times.emplace_back(ns, name);
    total_ns += ns;
  });
  const std::size_t listed = std::min(times.size(), names_in_step);
  std::partial_sort(times.begin(), times.begin() + static_cast<std::ptrdiff_t>(listed), times.end(), std::greater());
  times.resize(listed);
  std::string names;
  for (const auto& [ns, name] : times)
    append_item(names, '[' + quoted_text(phases.name(name)) + ',' + number_text(ns) + ']');
  return R"({"from_ms":)" + number_text(to_ms(step.from_ns)) + R"(,"to_ms":)" + number_text(to_ms(step.to_ns)) +
         R"(,"total_ns":)" + number_text(total_ns) + R"(,"self_ns":[)" + names + "]}";
}

struct Course {
  Track track;
  Trend trend;
  std::vector<std::string> values{};  ///< Newest first.
};

std::optional<Course> find_course(const Timeline& timeline, std::uint64_t id) {
  if (timeline.phases() == nullptr) return std::nullopt;
  if (const auto slot = timeline.phases()->self_of_path(id)) return Course{path_track, {*slot}};
  if (const auto slot = timeline.phases()->self_of_name(id)) return Course{name_track, {*slot}};
  if (timeline.metrics() == nullptr) return std::nullopt;
  if (const auto trend = timeline.metrics()->trend(id)) return Course{metric_track, *trend};
  return std::nullopt;
}

std::string value_json(const Trend& trend, const Values& values) {
  if (trend.present && values[*trend.present] == 0) return "null";
  const std::uint64_t bits = values[trend.value];
  if (!trend.packed && !trend.fraction) return number_text(bits);
  const double value = trend.packed ? unpack(bits) : static_cast<double>(bits) + unpack(values[*trend.fraction]);
  return std::isfinite(value) ? number_text(value) : "null";
}

std::string oldest_first(const std::vector<std::string>& items) {
  std::string list;
  std::for_each(items.rbegin(), items.rend(), [&list](const std::string& item) { append_item(list, item); });
  return '[' + list + ']';
}

}  // namespace

std::string timeline_json(const Timeline& timeline, std::uint64_t since_ms) {
  std::size_t coarsest = 1;
  std::string steps;
  for (const Step& step : timeline.steps()) {
    coarsest = std::max(coarsest, step.samples);
    if (to_ms(step.to_ns) > since_ms) append_item(steps, step_json(step, *timeline.phases()));
  }
  std::string scope = timeline.metrics() != nullptr ? "all" : "phases";
  if (timeline.phases() == nullptr) scope = "none";
  return R"({"scope":")" + scope + R"(","bytes":)" + number_text(timeline.bytes()) + R"(,"max_bytes":)" +
         number_text(timeline.max_bytes()) + R"(,"origin_unix_ms":)" + number_text(timeline.origin_unix_ms()) +
         R"(,"first_ms":)" + number_text(timeline.first_ms()) + R"(,"last_ms":)" + number_text(timeline.last_ms()) +
         R"(,"coarsest":)" + number_text(coarsest) + R"(,"shortened":)" + (timeline.shortened() ? "true" : "false") +
         R"(,"steps":[)" + steps + "]}";
}

std::string trends_json(const Timeline& timeline, const std::vector<std::uint64_t>& ids, std::uint64_t since_ms) {
  std::map<std::uint64_t, Course> courses;
  std::map<Track, Values> tracks;
  for (const std::uint64_t id : ids) {
    const std::optional<Course> course = find_course(timeline, id);
    if (!course) continue;
    courses.emplace(id, *course);
    tracks.try_emplace(course->track, timeline.latest(course->track).begin(), timeline.latest(course->track).end());
  }
  std::vector<std::string> times;
  const auto note = [&](std::uint64_t ms) {
    times.push_back(number_text(ms));
    for (auto& [id, course] : courses) course.values.push_back(value_json(course.trend, tracks[course.track]));
  };
  if (timeline.last_ms() >= since_ms) note(timeline.last_ms());
  // The step that holds `since_ms` is taken whole, so that the page has a sample to take the first rate from.
  for (auto step = timeline.steps().rbegin(); step != timeline.steps().rend() && to_ms(step->to_ns) > since_ms;
       ++step) {
    for (auto& track : tracks) {
      for_each_change(step->changes[track.first], [&](Slot slot, std::uint64_t by) { track.second[slot] -= by; });
    }
    note(to_ms(step->from_ns));
  }
  std::string values;
  for (const auto& [id, course] : courses) {
    append_item(values, '"' + number_text(id, 16) + "\":" + oldest_first(course.values));
  }
  return R"({"times_ms":)" + oldest_first(times) + R"(,"values":{)" + values + "}}";
}

}  // namespace observatory::server_detail::history
