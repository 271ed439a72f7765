// The memory of a black box: cells and notes from its start up, and the trace's pages from its end down. It is private
// until it has moved into its file, and again for a moment in the child of a fork(). Its addresses never change.
#pragma once

#include <cstddef>
#include <span>

#include "base/black_box_format.h"

namespace observatory::detail::box {

/// Null without a black box. Set once, by start_up().
inline constinit Header* header = nullptr;

/// `on_failure` hears of the first record that has no room, and may run in a signal handler. False if memory ran out.
bool open_arena(void (*on_failure)(int error) noexcept) noexcept;

/// Null, which is a failure of the box, if there is no room. Under the cells lock, like the next two.
void* take_block(std::size_t bytes) noexcept;
std::size_t room_in_block(const void* block) noexcept;
void give_block(void* block) noexcept;

/// Zeroed pages that take no room until reserve() is called for them. Null if there is no black box, or it is too
/// small. Threads: any.
void* take_pages(std::size_t bytes) noexcept;

/// Makes memory of take_pages() safe to use, whether or not the disk has room. Threads: any, also in a signal handler.
void reserve(void* first, std::size_t bytes) noexcept;

/// Whether this lies in the black box's memory. Threads: any.
bool holds(const void* address) noexcept;

/// What the child of a fork() goes on with, since the mapping stays shared and its parent goes on writing to it.
/// The trace's pages are zero in it. Threads: the one that forks.
class ArenaCopy {
 public:
  /// `first` is copied ahead of the rest, so that what it points to is whole.
  void take(std::span<const std::byte> first) noexcept;
  /// In the parent.
  void discard() noexcept;
  /// In the child. False if memory ran out, and then it must not record.
  [[nodiscard]] bool adopt() noexcept;

 private:
  void* pages_ = nullptr;
};

}  // namespace observatory::detail::box
