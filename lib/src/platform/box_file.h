// The file behind a black box. Nothing here allocates or is a point of cancellation, so the child of a fork() may call
// it.
#pragma once

#include <cstddef>

namespace observatory::detail {

/// Writes the first `used_bytes` of `memory` to a new, locked file, and maps that in its place. The file has the name
/// `hidden_path` until it is whole. Zero, or the errno of the failure, which leaves the memory as it was.
/// Threads: the only one that uses the memory.
int move_into_box_file(void* memory, std::size_t used_bytes, const char* hidden_path, const char* path) noexcept;

/// For the child of a fork(), whose descriptor would keep its parent's file locked.
void drop_parents_box_lock() noexcept;

/// Removes the black boxes of processes that have ended, but for the latest. Threads: one.
void prune_box_files(const char* folder) noexcept;

/// For its owner alone. It may be there already.
void make_private_folder(const char* path) noexcept;

void remove_file(const char* path) noexcept;

}  // namespace observatory::detail
