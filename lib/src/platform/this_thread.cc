#include "platform/this_thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace observatory::detail {
namespace {

constinit std::optional<pthread_key_t> exit_key;

}  // namespace

std::uint64_t os_thread_id() noexcept { return static_cast<std::uint64_t>(syscall(SYS_gettid)); }

CleanText os_thread_name() noexcept { return CleanText(raw_thread_name().data()); }

RawThreadName raw_thread_name() noexcept {
  RawThreadName name{};
  prctl(PR_GET_NAME, name.data());
  return name;
}

std::optional<std::uint64_t> read_own_sleeps() noexcept {
  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) return std::nullopt;
  return static_cast<std::uint64_t>(usage.ru_nvcsw);
}

void call_at_thread_exit(void (*on_exit)(void* value)) noexcept {
  if (pthread_key_t key = 0; pthread_key_create(&key, on_exit) == 0) exit_key = key;
}

bool set_thread_exit_value(void* value) noexcept { return exit_key && pthread_setspecific(*exit_key, value) == 0; }

void* thread_exit_value() noexcept { return exit_key ? pthread_getspecific(*exit_key) : nullptr; }

}  // namespace observatory::detail
