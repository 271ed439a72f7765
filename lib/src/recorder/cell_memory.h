// Every cell that a thread records into is allocated here, and nothing that only serves a reader is.
#pragma once

#include <cstddef>
#include <new>

namespace observatory::detail {

namespace box {
struct Note;
}

/// From the black box if there is one, else from the heap. Aligned to 16 bytes. Threads: any.
void* allocate_cells(std::size_t bytes);
void free_cells(void* cells) noexcept;

/// The base of a type that holds cells.
struct InCellMemory {
  static void* operator new(std::size_t bytes) { return allocate_cells(bytes); }
  static void operator delete(void* cells) noexcept { free_cells(cells); }
};

}  // namespace observatory::detail
