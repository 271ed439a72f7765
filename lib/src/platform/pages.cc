#include "platform/pages.h"

#include <sys/mman.h>

namespace observatory::detail {

void* map_pages(std::size_t bytes) noexcept {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  // With huge pages, a first write would take 2 MiB and wait for them to be cleared.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

void release_pages(void* first, std::size_t bytes) noexcept { madvise(first, bytes, MADV_DONTNEED); }

}  // namespace observatory::detail
