#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/hash_index.h"
#include "base/short_text.h"
#include "model/overflow.h"

namespace observatory::detail {

/// Which runs of a Capture are too fast to be kept among the slowest. Threads: any.
struct RunThreshold {
  static constexpr std::int64_t expired = INT64_MIN;

  [[nodiscard, gnu::always_inline]] bool rejects(std::uint64_t duration_ns, std::int64_t wall_ns) const noexcept {
    return wall_ns < until_wall_ns && duration_ns <= ns;
  }

  std::atomic<std::uint64_t> ns{0};
  std::atomic<std::int64_t> until_wall_ns{expired};  ///< Set after `ns`.
};

/// For the names that have no slowest runs.
inline constinit RunThreshold admission_threshold;

/// A phase name, stored once for the life of the process. Threads: any.
struct Name {
  std::string_view text{};
  std::uint32_t id = 0;  ///< Never zero, which is what a Site holds before its first call.
  std::uint64_t hash = 0;
  TextEnds ends{};
  std::atomic<std::uint64_t> budget_ns{0};  ///< Its own, or else a pattern's.
  bool has_own_budget = false;              ///< Under the registry lock.
  std::atomic<bool> is_idle{false};
  std::atomic<RunThreshold*> threshold{&admission_threshold};
};

/// Stands for the names past the limit, and names the row that holds the paths past theirs.
inline constinit Name overflow_name{overflow_text, 1};

inline constinit HashIndex<Name> name_index;

[[gnu::always_inline]] inline std::uint64_t hash_name(std::string_view text, TextEnds ends) noexcept {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  std::uint64_t hash = ends.first * odd;
  for (std::size_t at = 8; at + 8 < text.size(); at += 8) hash = (std::rotl(hash, 32) + word_at(text, at)) * odd;
  // The index takes the low bits, and a product's best are its high ones.
  return __builtin_bswap64((std::rotl(hash, 32) + ends.last) * odd);
}

std::uint64_t hash_name(std::string_view text) noexcept;

/// The name stored with exactly these bytes, if there is one. Takes no lock and allocates nothing.
Name* find_name(std::string_view text) noexcept;

/// The same for a fast path, but null also if the text is long or another name has its slot.
[[gnu::always_inline]] inline Name* find_name_at_once(std::string_view text) noexcept {
  if (text.size() > TextEnds::most_bytes) return nullptr;
  const TextEnds ends = TextEnds::of(text);
  Name* name = name_index.first_for(hash_name(text, ends));
  const bool found = name != nullptr && name->ends.first == ends.first && name->ends.last == ends.last &&
                     name->text.size() == text.size();
  return found ? name : nullptr;
}

/// Cleans and stores a name. Takes the registry lock only to add one.
Name& intern_name(std::string_view raw);

/// Gives a name its own budget, or with a `*` in it all names that match and have none. Says whether there was room.
bool set_name_budget(std::string_view name, std::uint64_t budget_ns);

void set_name_idle(std::string_view name);

/// Whether intern_name() would refuse a new name, and so not allocate.
bool names_are_full() noexcept;

/// Null for zero, and for an id from another copy of the library.
Name* find_name_by_id(std::uint32_t id) noexcept;

}  // namespace observatory::detail
