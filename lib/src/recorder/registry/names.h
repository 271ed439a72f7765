#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "model/overflow.h"

namespace observatory::detail {

struct SlowList;

/// A phase name, stored once for the life of the process. Threads: any.
struct Name {
  std::string_view text{};
  std::uint32_t id = 0;  ///< Never zero, which is what a Site holds before its first call.
  std::uint64_t hash = 0;
  std::atomic<std::uint64_t> budget_ns{0};  ///< Its own, or else a pattern's.
  bool has_own_budget = false;              ///< Under the registry lock.
  std::atomic<bool> is_idle{false};
  std::atomic<SlowList*> slowest{nullptr};
};

/// Stands for the names past the limit, and names the row that holds the paths past theirs.
inline constinit Name overflow_name{overflow_text, 1};

/// The name stored with exactly these bytes, if there is one. Takes no lock and allocates nothing.
Name* find_name(std::string_view text) noexcept;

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
