// A server with each trouble of lib/docs/incidents.md: shop slow | request | hang | memory | crash | old | new
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace shop {

using namespace std::chrono_literals;

std::string trouble;
std::array<std::mutex, 2> tables;

[[gnu::noinline]] void rank_results() {
  for (volatile int round = 0; round < 10'000'000;) round = round + 1;
}

[[gnu::noinline]] void remember_visit() {
  static std::vector<std::string> visits;
  if (visits.size() < 2000) visits.emplace_back().reserve(1 << 20);
}

[[gnu::noinline]] void lock_both(int first) {
  const std::lock_guard one(tables.at(first));
  while (tables.at(1 - first).try_lock()) {
    tables.at(1 - first).unlock();
    std::this_thread::sleep_for(1ms);
  }
  const std::lock_guard other(tables.at(1 - first));
}

void handle(int number) {
  const bool is_odd_one = number == 7;
  const observatory::Capture request("search", is_odd_one ? "q=*" : "q=shoes");
  if (trouble == "slow") rank_results();
  if (trouble == "memory") remember_visit();
  if (trouble == "hang") lock_both(0);
  OBS_PHASE("scan");
  if (is_odd_one && trouble == "crash") std::raise(SIGKILL);
  std::this_thread::sleep_for(is_odd_one && trouble == "request" ? 400ms : trouble == "new" ? 40ms : 1ms);
}

}  // namespace shop

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  shop::trouble = argc == 2 ? argv[1] : "";
  observatory::set_budget("*", 50ms);
  observatory::set_idle("wait");
  if (shop::trouble == "old" || shop::trouble == "new") return shop::handle(0), 0;
  const observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0});
  std::printf("Serving %s\n", server.url().c_str());
  std::fflush(stdout);
  if (shop::trouble == "hang") {
    std::thread([] {
      observatory::set_thread_name("restock");
      OBS_PHASE("restock");
      shop::lock_both(1);
    }).detach();
  }
  for (int number = 0;; ++number) {
    shop::handle(number);
    OBS_PHASE("wait");
    std::this_thread::sleep_for(50ms);
  }
}
