// Writes the notes of a black box, which base/black_box_format.h describes. Without a black box it does nothing.
// Threads: any, with recording suppressed. It never calls the allocator.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "base/black_box_format.h"
#include "recorder/box/arena.h"

namespace observatory::detail::box {

/// Takes a note's fields in order.
class Fields {
 public:
  /// With null, it only measures them.
  explicit Fields(char* out) noexcept : out_(out) {}

  Fields& word(std::uint64_t value) noexcept;
  Fields& text(std::string_view value) noexcept;
  Fields& real(double value) noexcept { return word(std::bit_cast<std::uint64_t>(value)); }
  Fields& address(const void* value) noexcept { return word(reinterpret_cast<std::uintptr_t>(value)); }

  template <class Words>
  Fields& array(const Words& words) noexcept {
    static_assert(sizeof words[0] == sizeof(std::uint64_t));
    return text({reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  char* out_;
  std::size_t bytes_ = 0;
};

enum class Counts : bool {
  at_once,
  with_retirement,  ///< At commit_retirement(), before which the note is written only once. Under the retired lock.
};

void write_note(Note*& note, NoteKind kind, Counts counts, const void* context,
                void (*fill)(const void* context, Fields& fields)) noexcept;

/// Makes `note` if it is null. `fill(fields)` runs twice, under the cells lock.
template <class Fill>
void write_note(Note*& note, NoteKind kind, Fill fill, Counts counts = Counts::at_once) noexcept {
  if (header == nullptr) return;
  write_note(note, kind, counts, &fill,
             [](const void* context, Fields& fields) { (*static_cast<const Fill*>(context))(fields); });
}

inline void empty_note(Note*& note, NoteKind kind, Counts counts = Counts::at_once) noexcept {
  const auto nothing = [](Fields& /*fields*/) {};
  write_note(note, kind, nothing, counts);
}

/// Puts what was written `with_retirement` in force, and in the same store ends a thread's note. Under the retired
/// lock.
void commit_retirement(Note*& thread) noexcept;

/// States offsets and constants that a reader needs, unless `is_written`, which it sets.
void write_layout(std::atomic<bool>& is_written,
                  std::initializer_list<std::pair<std::string_view, std::size_t>> numbers) noexcept;

/// Drops what the parent's threads recorded, and their notes. For the child of a fork(), once its memory is its own.
void forget_parents_notes() noexcept;

}  // namespace observatory::detail::box

// The recorder's structs have bases, for which the standard leaves offsetof to the compiler.
#define OBS_OFFSET(Type, member)                                                                \
  ([] {                                                                                         \
    _Pragma("GCC diagnostic push")                                                              \
        _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"") return offsetof(Type, member); \
    _Pragma("GCC diagnostic pop")                                                               \
  }())
