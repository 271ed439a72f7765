// A program that records what the browser tests tell it to, so that they know every number on the page.
//
//   web_host PORT HISTORY_BYTES manual|real
//
// It prints its URL, then reads lines of commands and answers each line with "ok". A ";" parts commands and a tab
// their words. They run on the thread last named by "thread". No snapshot sees a part of a line, and under the manual
// clock the history takes a sample only at the start and at the command "sample".
#include <observatory/observatory.h>
#include <observatory/server.h>
#include <observatory/testing.h>

#include <atomic>
#include <cmath>
#include <functional>
#include <iostream>
#include <latch>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>

#include "../lib/record/worker.h"
#include "process/deadline_clock.h"

namespace {

namespace obs = observatory;
using Words = std::vector<std::string>;

std::mutex running_line;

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

/// One call of each of `count` paths, and one add to each of as many series. The inner calls run `work`.
void touch_many(int count, const std::function<void(int id)>& work) {
  obs::set_limits({.paths = 20000, .series = 20000});
  const obs::Family<obs::Counter> many{"many", "", {"group", "id"}};
  for (int group = 0; group < count / 100; ++group) {
    const obs::Phase outer("group " + std::to_string(group));
    for (int id = 0; id < 100; ++id) {
      many.with({group, id}).add(id + 1);
      if (id == 0) continue;
      const obs::Phase inner("step " + std::to_string(id));
      work(id);
    }
  }
}

/// As touch_many(), but the dump does not grow. Each path takes twenty durations by turns, after a first call so long
/// that its sums gain no digit for hours. They are then also past 2^30, where a browser's numbers take more room.
void cycle_many(obs::testing::ManualClock& clock, int count, int& round) {
  // By then each duration's count has three digits, and each count of calls four.
  constexpr int rounds_at_first = 2000;
  do {
    touch_many(count, [&](int id) {
      const double ns = round == 0 ? 2e9 : 1000 * std::pow(1.2, (round + id) % 20);
      clock.advance(std::chrono::nanoseconds(std::llround(ns)));
    });
  } while (++round <= rounds_at_first);
}

/// The server's time, which stands still until it is moved on to the history's next sample.
class ServerClock : public obs::server_detail::deadline_clock::Source {
 public:
  [[nodiscard]] obs::server_detail::Instant now() const noexcept override {
    return start_ + std::chrono::seconds(skipped_seconds_);
  }
  void sleep_for(std::chrono::nanoseconds duration) noexcept override { std::this_thread::sleep_for(duration); }
  void skip_a_second() { ++skipped_seconds_; }

 private:
  const obs::server_detail::Instant start_ = std::chrono::steady_clock::now();
  std::atomic<int> skipped_seconds_{0};
};

/// A writer stalls on a lock that another thread holds through an fsync of 1.5 s. Then both make `calls` short calls.
void stall_a_writer(obs::testing::ManualClock& clock, int calls) {
  using namespace std::chrono_literals;
  std::mutex database;
  std::latch locked(1);
  std::latch waiting(1);
  std::latch written(1);
  const auto short_calls = [&](const char* name) {
    for (int i = 0; i < calls / 2; ++i) {
      const obs::Phase phase(name);
      clock.advance(i % 5 == 0 ? 60us : 1us);  // A million overfill the trace's ring of the shortest.
    }
  };
  std::thread background([&] {
    obs::set_thread_name("background");
    {
      const std::lock_guard lock(database);
      OBS_PHASE("fsync");
      clock.advance(100ms);
      locked.count_down();
      waiting.wait();
      clock.advance(1400ms);
    }
    written.wait();
    short_calls("merge");
  });
  locked.wait();
  {
    const obs::Capture put("put", "stalled key");
    std::unique_lock lock(database, std::defer_lock);
    {
      OBS_PHASE("lock");
      waiting.count_down();
      lock.lock();
    }
    OBS_PHASE("append");
    clock.advance(20us);
  }
  short_calls("get");
  written.count_down();
  background.join();
}

class Program {
 public:
  explicit Program(bool manual) {
    if (!manual) return;
    obs::server_detail::deadline_clock::set_source(&server_clock_);
    // Loading the program took some real time. Every test starts from the same age instead.
    clock_.emplace();
    clock_->advance(std::chrono::seconds(2) -
                    std::chrono::nanoseconds(static_cast<std::int64_t>(obs::snapshot().elapsed_ns)));
  }

  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { obs::server_detail::deadline_clock::set_source(nullptr); }

  void run(const std::string& line) {
    const std::lock_guard lock(running_line);
    const Words commands = split(line, ';');
    for (auto next = commands.begin(); next != commands.end();) {
      words_ = split(*next, '\t');
      if (words_.at(0) == "exit") {
        threads_.erase(words_.at(1));
        ++next;
        continue;
      }
      if (words_[0] == "thread") current_ = words_.at(1);
      Thread& thread = threads_[current_];
      // One switch of threads for all commands in a row, since each waits for the scheduler.
      thread.worker.run([&] {
        obs::set_thread_name(current_);
        open_ = &thread.open;
        do {
          words_ = split(*next++, '\t');
          commands_.at(words_.at(0))();
        } while (next != commands.end() && !next->starts_with("thread") && !next->starts_with("exit"));
      });
    }
  }

 private:
  [[nodiscard]] const std::string& name() const { return words_.at(1); }
  [[nodiscard]] double number() const { return std::stod(words_.back()); }
  [[nodiscard]] long long whole() const { return std::stoll(words_.back()); }
  [[nodiscard]] std::chrono::nanoseconds ms() const { return std::chrono::nanoseconds(std::llround(number() * 1e6)); }

  static obs::Family<obs::Counter> requests() { return {"http_requests", "Answered", {"method", "code"}}; }
  static obs::Family<obs::Histogram> latencies() {
    return {"http_seconds", options_for("seconds"), {"method", "route"}, {0.01, 0.1, 1}};
  }

  const std::map<std::string, std::function<void()>> commands_ = {
      {"thread", [] {}},
      {"enter", [this] { open_->push_back(std::make_shared<obs::Phase>(name())); }},
      {"capture", [this] { open_->push_back(std::make_shared<obs::Capture>(name(), words_.at(2))); }},
      {"context", [this] { context_ = obs::current_context(); }},
      {"under", [this] { open_->push_back(std::make_shared<obs::Phase>(context_, name())); }},
      {"leave", [this] { open_->pop_back(); }},
      {"task", [this] { task_.emplace(name()); }},
      {"suspend", [this] { task_->suspend(); }},
      {"resume", [this] { task_->resume(); }},
      {"end", [this] { task_.reset(); }},
      {"advance", [this] { clock_->advance(ms()); }},
      {"sample", [this] { server_clock_.skip_a_second(); }},
      {"budget", [this] { obs::set_budget(name(), ms()); }},
      {"allocate", [this] { obs::record_allocation(whole()); }},
      {"free", [this] { obs::record_free(whole()); }},
      {"tokens", [this] { OBS_PHASE_COUNT("tokens", whole()); }},
      {"count", [this] { obs::Counter(name(), options_for(name())).add(whole()); }},
      {"gauge", [this] { obs::Gauge(name(), options_for(name())).set(number()); }},
      {"observe",
       [this] {
         obs::Histogram(name(), options_for(name()), {0.01, 0.1, 1}).observe(number());
       }},
      {"latency",
       [this] {
         latencies().with({name(), words_.at(2)}).observe(number());
       }},
      {"depth", [this] { obs::Family<obs::Gauge>("queue_depth", "Waiting", {"queue"}).with({name()}).set(number()); }},
      {"request",
       [this] {
         requests().with({name(), words_.at(2)}).add(whole());
       }},
      {"remove",
       [this] {
         requests().remove({name(), words_.at(2)});
       }},
      {"many", [this] { touch_many(std::stoi(name()), [](int) {}); }},
      {"cycle", [this] { cycle_many(*clock_, std::stoi(name()), cycles_); }},
      {"stall", [this] { stall_a_writer(*clock_, std::stoi(name())); }},
      {"profile", [] { obs::set_profiling({.cpu = true}); }},
      {"reset", [] { obs::reset(); }},
  };
  ServerClock server_clock_;
  std::optional<obs::testing::ManualClock> clock_;
  obs::Context context_;
  std::optional<obs::Task> task_;
  int cycles_ = 0;
  std::string current_ = "main";
  Words words_;                                         ///< Of the command that is running.
  std::vector<std::shared_ptr<void>>* open_ = nullptr;  ///< Of its thread.
  std::map<std::string, Thread> threads_;
};

}  // namespace

// The linker sends the server's calls of obs::snapshot() here: see --wrap in CMakeLists.txt.
obs::Snapshot real_snapshot(const obs::SnapshotOptions& options) noexcept asm("__real_" SNAPSHOT_SYMBOL);
obs::Snapshot snapshot_between_lines(const obs::SnapshotOptions& options) noexcept asm("__wrap_" SNAPSHOT_SYMBOL);

obs::Snapshot snapshot_between_lines(const obs::SnapshotOptions& options) noexcept {
  const std::lock_guard lock(running_line);
  return real_snapshot(options);
}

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
  for (std::string line; std::getline(std::cin, line); std::cout << "ok" << std::endl) program.run(line);
}
