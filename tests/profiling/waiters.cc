#include "waiters.h"

#include <alloca.h>
#include <observatory/c.h>
#include <poll.h>
#include <unistd.h>

namespace {

// Each has work left after its wait, so that it is no tail call.
volatile long result = 0;

void in_mutex(Obstacles& all) {
  const std::lock_guard lock(all.mutex);
  result = 0;
}

void in_shared_mutex(Obstacles& all) {
  const std::shared_lock lock(all.shared);
  result = 0;
}

void in_condition(Obstacles& all) {
  std::unique_lock lock(all.guard);
  all.never.wait(lock, [] { return result < 0; });
}

void in_sleep(Obstacles& /*all*/) { result = sleep(1000); }

void in_poll(Obstacles& all) {
  pollfd polled{all.empty_pipe[0], POLLIN, 0};
  result = poll(&polled, 1, -1);
}

/// Its frame has no fixed size.
[[gnu::noinline]] void read_some(int descriptor, std::size_t size) { result = read(descriptor, alloca(size), size); }

void in_read(Obstacles& all) {
  read_some(all.empty_pipe[0], 3000 + result);
  result = 0;
}

void in_write(Obstacles& all) {
  static std::array<char, 2 << 20> block;
  result = write(all.full_pipe[1], block.data(), block.size());
}

[[gnu::noinline]] void middle(const Waiter& waiter, Obstacles& all) {
  waiter.wait(all);
  result = 0;
}

void outer(const Waiter& waiter, Obstacles& all) {
  OBS_PHASE("wait");
  middle(waiter, all);
  ++all.woken;
  for (;;) pause();
}

constexpr std::array<Waiter, 7> waiters{{{"in_mutex", "lock", "compaction/fsync", in_mutex},
                                         {"in_shared_mutex", "lock", "compaction/fsync", in_shared_mutex},
                                         {"in_condition", "condition", "", in_condition},
                                         {"in_sleep", "sleep", "", in_sleep},
                                         {"in_poll", "poll", "pipe", in_poll},
                                         {"in_read", "read", "pipe", in_read},
                                         {"in_write", "write", "pipe", in_write}}};

}  // namespace

const Waiters WAITERS{waiters, outer};
