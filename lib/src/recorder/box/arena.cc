#include "recorder/box/arena.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <mutex>
#include <new>
#include <utility>

#include "base/locks.h"
#include "platform/box_file.h"
#include "platform/pages.h"
#include "recorder/cell_memory.h"

namespace observatory::detail {
namespace box {
namespace {

// Blocks are whole cache lines, so that no two threads write to the same one.
constexpr std::size_t line_bytes = 64;
// Blocks of up to so many lines have a free list for each size, and larger ones for each power of two.
constexpr std::size_t exact_lines = 64;
// Reserving takes time for each page, so the file grows by small steps.
constexpr std::size_t step_bytes = 16 << 10;

struct BlockHead {
  std::size_t lines;
  BlockHead* next_free;
};

// Under the cells lock.
constinit std::array<BlockHead*, exact_lines + 64> free_blocks{};
constinit std::size_t blocks_end = 0;
constinit std::size_t pages_start = file_bytes;

void (*tell_of_failure)(int error) noexcept = nullptr;

char* byte_at(std::size_t offset) noexcept { return reinterpret_cast<char*>(header) + offset; }

constexpr std::size_t rounded_up(std::size_t bytes, std::size_t step) noexcept {
  return (bytes + step - 1) / step * step;
}

BlockHead*& free_list(std::size_t lines) noexcept {
  return free_blocks[lines <= exact_lines ? lines : exact_lines + static_cast<std::size_t>(std::countr_zero(lines))];
}

void fail(int error) noexcept {
  if (std::uint64_t none = 0; header->failure.compare_exchange_strong(none, static_cast<std::uint64_t>(error))) {
    tell_of_failure(error);
  }
}

}  // namespace

bool open_arena(void (*on_failure)(int error) noexcept) noexcept {
  void* memory = map_pages(file_bytes);
  if (memory == nullptr) return false;
  tell_of_failure = on_failure;
  header = new (memory) Header{};
  std::ranges::copy(magic, header->first_bytes.begin());
  header->version = version;
  header->file_bytes = file_bytes;
  header->address = reinterpret_cast<std::uintptr_t>(memory);
  header->used_bytes = step_bytes;
  blocks_end = rounded_up(sizeof(Header), line_bytes);
  show_to_leak_checker(memory, step_bytes);
  return true;
}

void* take_block(std::size_t bytes) noexcept {
  std::size_t lines = rounded_up(sizeof(BlockHead) + bytes, line_bytes) / line_bytes;
  if (lines > exact_lines) lines = std::bit_ceil(lines);
  if (BlockHead*& free = free_list(lines); free != nullptr) return std::exchange(free, free->next_free) + 1;
  const std::size_t end = blocks_end + lines * line_bytes;
  if (end > pages_start) {
    fail(EOVERFLOW);
    return nullptr;
  }
  if (const std::size_t used = header->used_bytes; end > used) {
    const std::size_t more = rounded_up(end - used, step_bytes);
    reserve(byte_at(used), more);
    show_to_leak_checker(byte_at(used), more);
    header->used_bytes = used + more;
  }
  return new (byte_at(std::exchange(blocks_end, end))) BlockHead{lines, nullptr} + 1;
}

std::size_t room_in_block(const void* block) noexcept {
  return (static_cast<const BlockHead*>(block) - 1)->lines * line_bytes - sizeof(BlockHead);
}

void give_block(void* block) noexcept {
  BlockHead* head = static_cast<BlockHead*>(block) - 1;
  head->next_free = std::exchange(free_list(head->lines), head);
}

void* take_pages(std::size_t bytes) noexcept {
  if (header == nullptr) return nullptr;
  constexpr std::size_t largest_page_bytes = 64 << 10;
  bytes = rounded_up(bytes, largest_page_bytes);
  const std::lock_guard lock(locks->cells);
  // A quarter of the file is left to the cells.
  if (std::max<std::size_t>(header->used_bytes, file_bytes / 4) + bytes > pages_start) return nullptr;
  return byte_at(pages_start -= bytes);
}

void reserve(void* first, std::size_t bytes) noexcept {
  if (!reserve_or_detach_pages(first, bytes)) fail(ENOSPC);
}

bool holds(const void* address) noexcept {
  return header != nullptr &&
         reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(header) < file_bytes;
}

void ArenaCopy::take(std::span<const std::byte> first) noexcept {
  pages_ = header == nullptr ? nullptr : map_pages(file_bytes);
  if (pages_ == nullptr) return;
  const auto copy = [&](std::size_t from, std::size_t to) {
    copy_changing_words(static_cast<char*>(pages_) + from, byte_at(from), to - from);
  };
  const bool has_first = holds(first.data());
  const auto start = has_first ? static_cast<std::size_t>(reinterpret_cast<const char*>(first.data()) - byte_at(0)) : 0;
  const std::size_t end = has_first ? start + first.size() : 0;
  copy(start, end);
  copy(0, start);
  copy(end, blocks_end);
}

void ArenaCopy::discard() noexcept {
  if (pages_ != nullptr) unmap_pages(std::exchange(pages_, nullptr), file_bytes);
}

bool ArenaCopy::adopt() noexcept {
  if (header == nullptr) return true;
  drop_parents_box_lock();
  return pages_ != nullptr && move_pages(std::exchange(pages_, nullptr), file_bytes, header);
}

}  // namespace box

void* allocate_cells(std::size_t bytes) {
  if (box::header != nullptr) {
    const std::lock_guard lock(locks->cells);
    if (void* block = box::take_block(bytes)) return block;
  }
  return ::operator new(bytes);
}

void free_cells(void* cells) noexcept {
  if (!box::holds(cells)) return ::operator delete(cells);
  const std::lock_guard lock(locks->cells);
  box::give_block(cells);
}

}  // namespace observatory::detail
