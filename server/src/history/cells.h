// Delta-encoded numbers: earlier values follow from the latest ones and each step's changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <protozero/varint.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace observatory::server_detail::history {

/// The place of one number in Values.
using Slot = std::uint32_t;
using Values = std::vector<std::uint64_t>;

/// What one step added to each slot, modulo 2^64, as zigzag varints. A zero stands before a count of unchanged slots.
using Changes = std::pmr::vector<char>;

/// Calls `visit(slot, amount)` for each changed slot, in rising order.
template <class Visit>
void for_each_change(const Changes& changes, Visit visit) {
  const char* next = changes.data();
  const char* const end = next + changes.size();
  std::size_t slot = 0;
  while (next != end) {
    const std::uint64_t zigzag = protozero::decode_varint(&next, end);
    if (zigzag == 0) {
      slot += protozero::decode_varint(&next, end);
    } else {
      visit(static_cast<Slot>(slot++), static_cast<std::uint64_t>(protozero::decode_zigzag64(zigzag)));
    }
  }
}

/// One set of slots. A slot was zero before it was made. Threads: one at a time.
class Cells {
 public:
  explicit Cells(std::pmr::memory_resource* memory) : latest_(memory), unused_(memory) {}

  /// Starts a sample, in which every slot is zero until it is set.
  void begin() { sample_.assign(latest_.size(), 0); }
  /// Makes `count` adjacent slots during a sample, and gives the first.
  Slot make(std::size_t count = 1);
  std::uint64_t& operator[](Slot slot) { return sample_[slot]; }
  /// A slot's value in the sample before.
  [[nodiscard]] std::uint64_t previous(Slot slot) const { return slot < latest_.size() ? latest_[slot] : 0; }
  /// Ends the sample, and gives what it changed.
  Changes commit(std::pmr::memory_resource* memory);

  /// Lets make() use a slot again. It must be zero in every step that is kept.
  void release(Slot slot) { unused_.push_back(slot); }

  [[nodiscard]] std::span<const std::uint64_t> latest() const { return latest_; }
  /// Two steps' changes as those of one step.
  [[nodiscard]] Changes join(const Changes& first, const Changes& second) const;

 private:
  std::pmr::vector<std::uint64_t> latest_;
  std::pmr::vector<Slot> unused_;
  Values sample_;
};

/// A double in a slot, with its bytes reversed: round numbers then differ in their low bits, which take least room.
std::uint64_t pack(double value);
double unpack(std::uint64_t bits);

/// Up to here a double holds every whole number.
inline constexpr std::uint64_t exact_sums = std::uint64_t{1} << 53U;

/// A sum in a slot: itself up to `exact_sums`, and from there on one more for each next double.
std::uint64_t pack_sum(double sum);
double unpack_sum(std::uint64_t code);

/// The id by which the page asks for a value's time series: 64-bit FNV-1a of its parts, each followed by NUL.
class TrendId {
 public:
  [[nodiscard]] TrendId then(std::string_view part) const;
  [[nodiscard]] std::uint64_t value() const { return hash_; }

 private:
  std::uint64_t hash_ = 0xcbf29ce484222325U;
};

}  // namespace observatory::server_detail::history
