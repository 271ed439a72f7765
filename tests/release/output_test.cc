// Holds a running program to routes.txt, json_keys.txt and metrics.txt.
#include <sys/resource.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

#include "release.h"

namespace release {
namespace {

/// Records one of everything, and keeps a phase open past its budget.
class ReleasedOutput : public Released {
 protected:
  void SetUp() override {
    call("before_reset", 1ms);
    obs::reset();
    obs::set_limits({.depth = 2});
    obs::set_budget("run", 1ms);
    {
      const obs::Capture run("run", "detail");
      obs::record_allocation(10);
      OBS_PHASE_COUNT("tokens", 2);
      obs::Task task("task");
      task.suspend();
      clock_.advance(2ms);
      task.resume();
      call("too_deep", 1ms);
    }
    call("_hidden", 1ms);
    obs::Family<obs::Gauge>("gauge", "Help", {"label"}).with({"value"}).set(0.5);
    obs::Histogram("histogram", "Help", {1}).observe(1);
    open_.emplace("run");
    clock_.advance(2ms);
  }

 private:
  std::optional<obs::Phase> open_;
};

TEST_F(ReleasedOutput, EachRouteAndParameterIsServed) {
  for (const std::string& line : listed("routes.txt")) {
    std::string target;
    int status = 0;
    std::string type;
    std::istringstream fields(line);
    fields >> target >> status >> type;
    if (target.ends_with("=ID")) target.replace(target.size() - 2, 2, std::to_string(gettid()));
    const obs::Response response = get(target);
    EXPECT_EQ(response.status, status) << line;
    EXPECT_THAT(response.content_type, StartsWith(type)) << line;
    for (std::string word; fields >> word;) {
      const bool wanted = word[0] == '+';
      EXPECT_EQ(response.body.find(word.substr(1)) != std::string::npos, wanted) << line << '\n' << response.body;
    }
  }
}

void list_keys(const nlohmann::json& value, const std::string& path, std::set<std::string>& keys) {
  keys.insert(path + ' ' + value.type_name());
  if (value.is_array()) {
    for (const auto& element : value) list_keys(element, path + "[]", keys);
  } else if (value.is_object()) {
    for (const auto& member : value.items()) {
      list_keys(member.value(), path + '.' + member.key(), keys);
      // A child is a phase like any other.
      if (member.key() == "children") list_keys(member.value(), path.substr(0, path.size() - 2), keys);
    }
  }
}

TEST_F(ReleasedOutput, EachJsonKeyHasItsType) {
  obs::Zone zone;
  for (const std::string& dump : {get("/stats.json", {.allow_anonymous = true}).body,
                                  std::string(obs::report(obs::snapshot(), zone, obs::Format::json))}) {
    std::set<std::string> keys;
    list_keys(nlohmann::json::parse(dump), "", keys);
    for (const std::string& line : listed("json_keys.txt")) EXPECT_TRUE(keys.contains(line)) << line;
  }
}

/// "sample type label label" for each sample of a scrape whose label values hold no comma.
std::set<std::string> sample_shapes(const std::string& scrape) {
  std::set<std::string> shapes;
  std::istringstream lines(scrape);
  std::string type;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# TYPE")) type = line.substr(line.rfind(' '));
    if (line.starts_with('#')) continue;
    std::size_t at = line.find_first_of("{ ");
    std::string shape = line.substr(0, at) + type;
    for (; at != std::string::npos && line[at] != ' '; at = line.find(',', at + 1)) {
      shape += ' ' + line.substr(at + 1, line.find('=', at) - at - 1);
    }
    shapes.insert(shape);
  }
  return shapes;
}

TEST_F(ReleasedOutput, EachMetricHasItsTypeAndLabels) {
  // A limit is exported only if there is one.
  rlimit memory{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &memory), 0);
  memory.rlim_cur = std::min(memory.rlim_cur, rlim_t{1} << 60U);
  ASSERT_EQ(setrlimit(RLIMIT_AS, &memory), 0);
  const std::set<std::string> shapes = sample_shapes(get("/metrics").body);
  for (const std::string& line : listed("metrics.txt")) EXPECT_TRUE(shapes.contains(line)) << line;
}

}  // namespace
}  // namespace release
