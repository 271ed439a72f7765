#include "guest/fork.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <type_traits>

#include "guest/descriptor.h"

namespace observatory::detail {
namespace {

static_assert(std::is_trivially_destructible_v<std::mutex>, "fork_mutex is used during exit()");
constinit std::mutex fork_mutex;
constinit std::atomic<std::uint64_t> forks_so_far{0};

void enter_child() noexcept {
  ++forks_so_far;
  Descriptor::close_all_in_child();
  fork_mutex.unlock();
}

// At load, because a fork() that is already under way would miss handlers that are registered later.
[[gnu::constructor(102)]] void register_fork_handlers() noexcept {
  pthread_atfork([] { fork_mutex.lock(); }, [] { fork_mutex.unlock(); }, enter_child);
}

}  // namespace

NoFork::NoFork() noexcept : lock_(fork_mutex) {}

Birthplace::Birthplace() noexcept : pid_(::getpid()), forks_(forks_so_far) {}

bool Birthplace::is_here() const noexcept { return forks_ == forks_so_far && pid_ == ::getpid(); }

}  // namespace observatory::detail
