// A program on the real clock, one of whose phases hides a hot function while the other waits on a lock.
//
// It prints its URL, and computes for a third of a second for each line that it reads, answering with "ok". For the
// line "leak" it keeps 64 MiB instead. The lock is held until its input ends.
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <ctime>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace codec {

/// By the CPU clock, so that it gets as many samples on a loaded machine.
[[gnu::noinline]] void mix_checksum() {
  volatile unsigned sum = 1;
  for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 3; std::clock() < end;) {
    for (int i = 0; i < 1'000'000; ++i) sum = sum * 31 + 7;
  }
}

[[gnu::noinline]] void remember_frame() {
  static std::vector<std::string> frames;
  frames.emplace_back().reserve(64 << 20);
}

}  // namespace codec

int main() {
  const auto server = observatory::serve({.host = "127.0.0.1", .port = 0});
  if (!server) {
    std::cerr << server.error() << '\n';
    return 1;
  }
  observatory::set_thread_name("encoder");
  std::mutex table;
  std::unique_lock held(table);
  std::thread writer([&] {
    observatory::set_thread_name("writer");
    OBS_PHASE("commit");
    const std::lock_guard lock(table);
  });
  std::cout << server.url() << std::endl;
  for (std::string line; std::getline(std::cin, line); std::cout << "ok" << std::endl) {
    OBS_PHASE("encode");
    line == "leak" ? codec::remember_frame() : codec::mix_checksum();
  }
  held.unlock();
  writer.join();
}
