// What another thread of this process is blocked on. Nothing here disturbs that thread. Threads: any.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "platform/stack_reader.h"

namespace observatory::detail {

enum class WaitKind : std::uint8_t { lock, condition, sleep, poll, read, write, sync, child, other };

inline std::string_view word_for(WaitKind kind) noexcept {
  constexpr std::array words{"lock", "condition", "sleep", "poll", "read", "write", "sync", "child", "other"};
  return words[static_cast<std::size_t>(kind)];
}

struct FutexWait {
  std::uintptr_t address = 0;
  bool has_timeout = false;
  bool is_like_mutex = false;  ///< It waits for a value that one of the C library's mutexes has while it is contended.
  bool is_like_lock = false;   ///< And in the way in which only its locks do.
};

struct BlockedCall {
  long number = 0;  ///< Of the system call. Negative outside any, as in a page fault.
  std::array<std::uintptr_t, 6> arguments{};
  StartFrame frame{};

  /// A wait for a futex is `condition`, since only its stack tells more.
  [[nodiscard]] WaitKind kind() const noexcept;
  [[nodiscard]] std::optional<FutexWait> futex() const noexcept;
  /// The file or socket, else the call if it is of kind `other`, else nothing.
  [[nodiscard]] std::string object(std::uint64_t thread) const;
};

/// Nothing if the thread can run, or if the kernel does not say. errno is zero just in the first case.
std::optional<BlockedCall> read_blocked_call(std::uint64_t thread) noexcept;

/// Why the kernel refuses that or the function below. Null if it does not, or only for now.
const char* refusal_of_blocked_calls() noexcept;

/// Returns once the dynamic loader's list of modules is free. In the child of a fork() that met it locked, it never is.
void await_module_list() noexcept;

/// Copies memory that may be unmapped at any moment. Gives how many bytes it could.
std::size_t copy_own_memory(std::uintptr_t address, std::span<std::byte> copy) noexcept;

/// The thread that holds the pthread mutex, or writes under the pthread rwlock, with this futex. Zero for none.
std::uint64_t read_mutex_owner(std::uintptr_t futex) noexcept;
std::uint64_t read_rwlock_writer(std::uintptr_t futex) noexcept;

}  // namespace observatory::detail
