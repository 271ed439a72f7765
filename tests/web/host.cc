// A program that records what the browser tests tell it to, so that they know every number on the page.
//
//   web_host PORT HISTORY_BYTES manual|real
//
// It prints its URL, then reads lines of commands and answers each line with "ok". A ";" parts commands and a tab
// their words. They run on the thread last named by "thread".
#include <observatory/observatory.h>
#include <observatory/server.h>
#include <observatory/testing.h>

#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>

#include "../lib/record/worker.h"

namespace {

namespace obs = observatory;
using Words = std::vector<std::string>;

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

/// A thread of the program, which ends what it has open before it exits.
struct Thread {
  ~Thread() {
    worker.run([this] {
      while (!open.empty()) open.pop_back();
    });
  }

  obs::Worker worker;
  std::vector<std::shared_ptr<void>> open;  ///< Phases and captures, innermost last.
};

obs::MetricOptions options_for(const std::string& name) {
  if (name.ends_with("bytes")) return {"A size", obs::Unit::bytes};
  return name.ends_with("seconds") ? obs::MetricOptions{"A time", obs::Unit::seconds} : obs::MetricOptions{};
}

/// One call of each of `count` paths, and one add to each of as many series.
void touch_many(int count) {
  obs::set_limits({.paths = 20000, .series = 20000});
  const obs::Family<obs::Counter> many{"many", "", {"group", "id"}};
  for (int group = 0; group < count / 100; ++group) {
    const obs::Phase outer("group " + std::to_string(group));
    for (int id = 0; id < 100; ++id) {
      many.with({group, id}).add(id + 1);
      if (id != 0) const obs::Phase inner("step " + std::to_string(id));
    }
  }
}

class Program {
 public:
  explicit Program(bool manual) {
    if (!manual) return;
    // Loading the program took some real time. Every test starts from the same age instead.
    clock_.emplace();
    clock_->advance(std::chrono::seconds(2) - std::chrono::nanoseconds(obs::snapshot().elapsed_ns));
  }

  void run(const Words& words) {
    if (words.at(0) == "exit") return static_cast<void>(threads_.erase(words.at(1)));
    if (words[0] == "thread") current_ = words.at(1);
    Thread& thread = threads_[current_];
    thread.worker.run([&] {
      obs::set_thread_name(current_);
      if (words[0] != "thread" && !phases(words, thread.open)) others(words);
    });
  }

 private:
  bool phases(const Words& words, std::vector<std::shared_ptr<void>>& open) {
    const std::map<std::string, std::function<void()>> commands = {
        {"enter", [&] { open.push_back(std::make_shared<obs::Phase>(words.at(1))); }},
        {"capture", [&] { open.push_back(std::make_shared<obs::Capture>(words.at(1), words.at(2))); }},
        {"context", [&] { context_ = obs::current_context(); }},
        {"under", [&] { open.push_back(std::make_shared<obs::Phase>(context_, words.at(1))); }},
        {"leave", [&] { open.pop_back(); }},
        {"task", [&] { task_.emplace(words.at(1)); }},
        {"suspend", [&] { task_->suspend(); }},
        {"resume", [&] { task_->resume(); }},
        {"end", [&] { task_.reset(); }},
    };
    const auto command = commands.find(words[0]);
    if (command != commands.end()) command->second();
    return command != commands.end();
  }

  void others(const Words& words) {
    const auto number = [&] { return std::stod(words.back()); };
    const auto whole = [&] { return std::stoll(words.back()); };
    const auto ms = [&] { return std::chrono::nanoseconds(std::llround(number() * 1e6)); };
    const std::string& name = words.at(std::min<std::size_t>(1, words.size() - 1));
    const std::map<std::string, std::function<void()>> commands = {
        {"advance", [&] { clock_->advance(ms()); }},
        {"budget", [&] { obs::set_budget(name, ms()); }},
        {"allocate", [&] { obs::record_allocation(whole()); }},
        {"free", [&] { obs::record_free(whole()); }},
        {"tokens", [&] { OBS_PHASE_COUNT("tokens", whole()); }},
        {"count", [&] { obs::Counter(name, options_for(name)).add(whole()); }},
        {"gauge", [&] { obs::Gauge(name, options_for(name)).set(number()); }},
        {"observe",
         [&] {
           obs::Histogram(name, options_for(name), {0.01, 0.1, 1}).observe(number());
         }},
        {"latency",
         [&] {
           latencies().with({words.at(1), words.at(2)}).observe(number());
         }},
        {"depth", [&] { obs::Family<obs::Gauge>("queue_depth", "Waiting", {"queue"}).with({name}).set(number()); }},
        {"request",
         [&] {
           requests().with({words.at(1), words.at(2)}).add(whole());
         }},
        {"many", [&] { touch_many(std::stoi(name)); }},
        {"reset", [] { obs::reset(); }},
    };
    commands.at(words[0])();
  }

  static obs::Family<obs::Counter> requests() { return {"http_requests", "Answered", {"method", "code"}}; }
  static obs::Family<obs::Histogram> latencies() {
    return {"http_seconds", options_for("seconds"), {"method", "route"}, {0.01, 0.1, 1}};
  }

  std::optional<obs::testing::ManualClock> clock_;
  obs::Context context_;
  std::optional<obs::Task> task_;
  std::string current_ = "main";
  std::map<std::string, Thread> threads_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: web_host PORT HISTORY_BYTES manual|real\n";
    return 2;
  }
  Program program(std::string(argv[3]) == "manual");
  const auto server =
      obs::serve({.host = "127.0.0.1", .port = std::stoi(argv[1]), .history_bytes = std::stoul(argv[2])});
  if (!server) {
    std::cerr << server.error() << '\n';
    return 1;
  }
  std::cout << server.url() << std::endl;
  for (std::string line; std::getline(std::cin, line); std::cout << "ok" << std::endl) {
    for (const std::string& command : split(line, ';')) program.run(split(command, '\t'));
  }
}
