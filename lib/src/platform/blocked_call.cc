#include "platform/blocked_call.h"

#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "platform/descriptor_name.h"
#include "platform/scheduler.h"
#include "platform/this_thread.h"

namespace observatory::detail {
namespace {

enum class FirstArgument : std::uint8_t { other, descriptor, poll_list, descriptor_count };

struct KnownCall {
  short number;
  WaitKind kind;
  FirstArgument first = FirstArgument::other;
};

constexpr auto known_calls = [] {
  using enum WaitKind;
  constexpr FirstArgument fd = FirstArgument::descriptor;
  // clang-format off
  return std::to_array<KnownCall>({
      {SYS_futex, condition}, {SYS_flock, lock, fd}, {SYS_fcntl, lock, fd}, {SYS_semop, lock}, {SYS_semtimedop, lock},
      {SYS_nanosleep, WaitKind::sleep}, {SYS_clock_nanosleep, WaitKind::sleep},
      {SYS_rt_sigsuspend, WaitKind::sleep}, {SYS_rt_sigtimedwait, WaitKind::sleep},
      {SYS_ppoll, WaitKind::poll, FirstArgument::poll_list}, {SYS_pselect6, WaitKind::poll, FirstArgument::descriptor_count},
      {SYS_epoll_pwait, WaitKind::poll}, {SYS_io_getevents, WaitKind::poll},
      {SYS_read, WaitKind::read, fd}, {SYS_readv, WaitKind::read, fd}, {SYS_pread64, WaitKind::read, fd},
      {SYS_preadv, WaitKind::read, fd}, {SYS_preadv2, WaitKind::read, fd}, {SYS_getdents64, WaitKind::read, fd},
      {SYS_recvfrom, WaitKind::read, fd}, {SYS_recvmsg, WaitKind::read, fd}, {SYS_recvmmsg, WaitKind::read, fd},
      {SYS_accept, WaitKind::read, fd}, {SYS_accept4, WaitKind::read, fd},
      {SYS_write, WaitKind::write, fd}, {SYS_writev, WaitKind::write, fd}, {SYS_pwrite64, WaitKind::write, fd},
      {SYS_pwritev, WaitKind::write, fd}, {SYS_pwritev2, WaitKind::write, fd}, {SYS_sendfile, WaitKind::write, fd},
      {SYS_sendto, WaitKind::write, fd}, {SYS_sendmsg, WaitKind::write, fd}, {SYS_sendmmsg, WaitKind::write, fd},
      {SYS_connect, WaitKind::write, fd}, {SYS_fallocate, WaitKind::write, fd}, {SYS_ftruncate, WaitKind::write, fd},
      {SYS_fsync, WaitKind::sync, fd}, {SYS_fdatasync, WaitKind::sync, fd}, {SYS_sync_file_range, WaitKind::sync, fd},
      {SYS_syncfs, WaitKind::sync, fd}, {SYS_sync, WaitKind::sync}, {SYS_msync, WaitKind::sync},
      {SYS_wait4, child}, {SYS_waitid, child}, {SYS_clone, child},
      // These have one number on every processor: io_uring_enter(), clone3() and epoll_pwait2().
      {426, WaitKind::poll}, {435, child}, {441, WaitKind::poll},
#ifdef SYS_poll
      {SYS_poll, WaitKind::poll, FirstArgument::poll_list}, {SYS_select, WaitKind::poll, FirstArgument::descriptor_count},
      {SYS_epoll_wait, WaitKind::poll}, {SYS_pause, WaitKind::sleep}, {SYS_vfork, child},
#endif
  });
  // clang-format on
}();

KnownCall known_call(long number) noexcept {
  const auto* found = std::ranges::find(known_calls, number, &KnownCall::number);
  return found != known_calls.end() ? *found : KnownCall{0, WaitKind::other};
}

/// All zero if it cannot be read.
template <class Value>
Value value_at(std::uintptr_t address) noexcept {
  Value value{};
  return copy_own_memory(address, std::as_writable_bytes(std::span(&value, 1))) == sizeof value ? value : Value{};
}

}  // namespace

WaitKind BlockedCall::kind() const noexcept {
  const KnownCall known = known_call(number);
  const bool polls_nothing = (known.first == FirstArgument::poll_list && arguments[1] == 0) ||
                             (known.first == FirstArgument::descriptor_count && arguments[0] == 0);
  return polls_nothing ? WaitKind::sleep : known.kind;
}

std::optional<FutexWait> BlockedCall::futex() const noexcept {
  if (number != SYS_futex) return std::nullopt;
  constexpr int lock_pi2 = 13;
  constexpr std::uint32_t contended = 2;
  const int operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
  const auto value = static_cast<std::uint32_t>(arguments[2]);
  const bool is_lock =
      operation == FUTEX_LOCK_PI || operation == lock_pi2 || (operation == FUTEX_WAIT && value == contended);
  const bool is_robust = (value & FUTEX_WAITERS) != 0;
  return FutexWait{arguments[0], arguments[3] != 0, is_lock || is_robust || value == contended, is_lock};
}

std::string BlockedCall::object(std::uint64_t thread) const {
  const KnownCall known = known_call(number);
  if (known.first == FirstArgument::descriptor) return name_of_descriptor(thread, static_cast<int>(arguments[0]));
  if (known.first == FirstArgument::poll_list && arguments[1] == 1) {
    const auto polled = value_at<pollfd>(arguments[0]);
    return polled.events == 0 ? "" : name_of_descriptor(thread, polled.fd);
  }
  if (known.kind != WaitKind::other) return "";
  if (number < 0) return "page fault";
  return number == SYS_openat            ? "open"
         : number == SYS_restart_syscall ? "a timed wait that a stop interrupted"
                                         : "system call " + std::to_string(number);
}

// The file has the call's number and arguments, and then the stack pointer and the program counter.
std::optional<BlockedCall> read_blocked_call(std::uint64_t thread) noexcept {
  std::array<char, 256> buffer{};
  const std::string_view text = read_task_file(thread, "/syscall", std::span(buffer).first(buffer.size() - 1));
  if (text.empty()) return std::nullopt;
  errno = 0;
  if (text.starts_with("running")) return std::nullopt;
  char* rest = buffer.data();
  BlockedCall call{.number = std::strtol(rest, &rest, 10)};
  for (std::uintptr_t& argument : call.arguments) argument = call.number < 0 ? 0 : std::strtoul(rest, &rest, 16);
  call.frame.stack_pointer = std::strtoul(rest, &rest, 16);
  // A main thread that has ended stays listed, with no stack.
  if (call.frame.stack_pointer == 0) return std::nullopt;
  // The counter is past a system call's instruction, which may be its function's last.
  call.frame.address = std::strtoul(rest, &rest, 16) - (call.number < 0 ? 0 : 1);
  return call;
}

const char* refusal_of_blocked_calls() noexcept {
  if (!read_blocked_call(os_thread_id()) && errno != 0) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) return nullptr;
    return errno == ENOENT ? "this system has no /proc/self/task/*/syscall"
                           : "the kernel refuses /proc/self/task/*/syscall, as it does after a change of user";
  }
  constexpr int probe = 1;
  const bool can_copy = value_at<int>(reinterpret_cast<std::uintptr_t>(&probe)) == probe || errno == ENOMEM;
  return can_copy ? nullptr : "the kernel refuses process_vm_readv(), as a sandbox's filter may";
}

void await_module_list() noexcept {
  dl_iterate_phdr([](dl_phdr_info* /*first*/, std::size_t /*size*/, void* /*none*/) { return 1; }, nullptr);
}

// By this thread's id, since the main thread may have exited.
std::size_t copy_own_memory(std::uintptr_t address, std::span<std::byte> copy) noexcept {
  const iovec to{copy.data(), copy.size()};
  const iovec from{reinterpret_cast<void*>(address), copy.size()};
  // The flags go on the stack, where an int would leave half of their word unset.
  const long size = syscall(SYS_process_vm_readv, os_thread_id(), &to, 1UL, &from, 1UL, 0UL);
  return static_cast<std::size_t>(std::max(size, 0L));
}

// These two follow glibc's layouts, which are part of its ABI.

std::uint64_t read_mutex_owner(std::uintptr_t futex) noexcept {
  const auto [word, recursions, owner, users] = value_at<std::array<std::uint32_t, 4>>(futex);
  return word != 0 && users != 0 ? owner : 0;
}

std::uint64_t read_rwlock_writer(std::uintptr_t futex) noexcept { return value_at<std::uint32_t>(futex / 8 * 8 + 16); }

}  // namespace observatory::detail
