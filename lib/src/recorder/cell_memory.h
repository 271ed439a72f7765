// Every cell that a thread records into is allocated here, and nothing that only serves a reader is.
#pragma once

#include <cstddef>
#include <new>

namespace observatory::detail {

inline void* allocate_cells(std::size_t bytes) { return ::operator new(bytes); }
inline void free_cells(void* cells) noexcept { ::operator delete(cells); }

/// The base of a type that holds cells.
struct InCellMemory {
  static void* operator new(std::size_t bytes) { return allocate_cells(bytes); }
  static void operator delete(void* cells) noexcept { free_cells(cells); }
};

}  // namespace observatory::detail
