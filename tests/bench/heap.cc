// Counts what a thread takes from the heap, LLVM's direct calls of malloc included. Timed runs leave it off.
#include <malloc.h>

#include <algorithm>

#include "scale.h"

// glibc's own entry points, for a program that wraps them.
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void __libc_free(void* block);
}

namespace {

thread_local HeapUse* heap_use = nullptr;

void count_block(void* block, int sign) noexcept {
  if (heap_use == nullptr || block == nullptr) return;
  // A block also has a word of header.
  heap_use->kept_bytes += sign * static_cast<std::int64_t>(malloc_usable_size(block) + sizeof(std::size_t));
  heap_use->peak_bytes = std::max(heap_use->peak_bytes, heap_use->kept_bytes);
}

void* counted(void* block) noexcept {
  count_block(block, 1);
  return block;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones.
extern "C" {
[[gnu::visibility("default")]] void* malloc(std::size_t bytes) noexcept { return counted(__libc_malloc(bytes)); }

[[gnu::visibility("default")]] void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return counted(__libc_calloc(count, bytes));
}

[[gnu::visibility("default")]] void* realloc(void* block, std::size_t bytes) noexcept {
  count_block(block, -1);
  return counted(__libc_realloc(block, bytes));
}

[[gnu::visibility("default")]] void free(void* block) noexcept {
  count_block(block, -1);
  __libc_free(block);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

HeapUse heap_use_of(const std::function<void()>& work) {
  HeapUse use;
  heap_use = &use;
  work();
  heap_use = nullptr;
  return use;
}
