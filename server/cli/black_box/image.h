// The bytes of a black box, which may be damaged, and which its process may be changing. base/black_box_format.h
// describes them. Everything here throws a BadBox. Threads: one.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/black_box_format.h"

namespace observatory::cli {

namespace box = detail::box;

/// Its text is a sentence that names the cause.
class BadBox : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Its process had no room in it for all that it recorded.
class OverfullBox : public BadBox {
 public:
  using BadBox::BadBox;
};

[[noreturn]] void box_is_damaged(std::string_view how);

class BoxImage {
 public:
  /// The bytes are aligned to a word, and outlive this.
  explicit BoxImage(std::string_view bytes);

  [[nodiscard]] const box::Header& header() const noexcept {
    return *reinterpret_cast<const box::Header*>(bytes_.data());
  }

  /// Takes in what the file has grown by, and allows another pass over it. A list that runs in a circle uses that up.
  void start_pass();

  /// At an address of its process, among the cells and notes. Each acquires what the process had released.
  std::uint64_t word(std::uint64_t address);
  std::uint32_t half_word(std::uint64_t address) { return static_cast<std::uint32_t>(bits_from(address)); }
  bool flag(std::uint64_t address) { return (bits_from(address) & 0xff) != 0; }
  std::string bytes(std::uint64_t address, std::uint64_t size);

  /// Anywhere in the file, for the trace's rings. It uses up nothing of the pass.
  [[nodiscard]] std::uint64_t ring_word(std::uint64_t address) const { return load(address, bytes_.size()); }

  [[nodiscard]] bool holds(std::uint64_t address) const noexcept { return address - base_ < bytes_.size(); }

 private:
  [[nodiscard]] std::uint64_t load(std::uint64_t address, std::size_t end) const;
  std::uint64_t bits_from(std::uint64_t address) { return word(address / 8 * 8) >> (address % 8 * 8); }

  std::string_view bytes_;
  std::uint64_t base_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t words_left_ = 0;
};

/// Reads a note's fields in order.
class NoteFields {
 public:
  explicit NoteFields(std::string_view bytes) noexcept : rest_(bytes) {}

  [[nodiscard]] bool has_more() const noexcept { return !rest_.empty(); }
  std::uint64_t word();
  /// A real number that is finite and not negative.
  double amount();
  /// Made valid UTF-8.
  std::string text();
  std::vector<std::uint64_t> array();

 private:
  std::string_view raw_text();

  std::string_view rest_;
};

/// All notes, as they were between two exits of threads.
class BoxNotes {
 public:
  explicit BoxNotes(BoxImage& image) : image_(image) { refresh(); }

  /// Reads those that have changed.
  void refresh();

  /// Calls `take(fields, word)` for each of a kind that is not empty.
  template <class Take>
  void for_each(box::NoteKind kind, Take take) const {
    for (const auto& [address, note] : notes_) {
      if (note.kind == kind && !note.bytes.empty()) take(NoteFields(note.bytes), note.word);
    }
  }

  [[nodiscard]] bool has_layout(std::string_view name) const { return layout_.contains(name); }
  [[nodiscard]] std::uint64_t layout(std::string_view name) const;

 private:
  struct Copy {
    box::NoteKind kind{};
    std::uint64_t edition = 0;
    std::uint64_t word = 0;
    std::string bytes{};
  };

  /// False if it changed meanwhile.
  bool try_copy(std::uint64_t address, std::uint64_t retirements, Copy& copy);

  BoxImage& image_;
  std::map<std::uint64_t, Copy> notes_;
  std::map<std::string, std::uint64_t, std::less<>> layout_;
};

/// A double that is finite and not negative.
double checked_amount(std::uint64_t bits);

}  // namespace observatory::cli
