// What the inline parts of phases and counters need from the library.
#pragma once

#include <observatory/detail/config.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

// glibc keeps spare static TLS for libraries loaded late, which makes the cheapest model safe there.
#ifdef __GLIBC__
#define OBS_DETAIL_TLS __attribute__((tls_model("initial-exec"))) __thread
#else
#define OBS_DETAIL_TLS __thread
#endif

namespace observatory::detail {

/// Names one call of a phase. Zero is a call that is not being recorded.
using Token = std::uint64_t;

/// Names one series: its slot in the low half, the slot's generation in the high half. Zero is an unset handle.
using SeriesKey = std::uint64_t;

/// The static record of one macro call. The library fills in `id` on first use and keeps no pointer to it.
struct Site {
  std::string_view name;
  std::atomic<std::uint64_t> id{0};
};

/// One thread's share of one series. `key` says whose share it is, so a handle of a removed series misses.
struct SeriesCell {
  std::atomic<SeriesKey> key{~SeriesKey{0}};
  std::atomic<std::uint64_t> value{0};
};

inline constexpr std::uint32_t cells_per_page = 128;

/// The part of a thread's state that inline code reads. Threads: the owner only.
struct ThreadCells {
  std::atomic<SeriesCell*>* pages = nullptr;
  std::uint32_t page_count = 0;
};

/// Never null: a thread that cannot record points at a state on which every fast path misses.
extern OBS_DETAIL_API OBS_DETAIL_TLS ThreadCells* this_thread;
extern OBS_DETAIL_API std::atomic<bool> switched_on;

inline bool recording() noexcept { return compiled_in && switched_on.load(std::memory_order_relaxed); }

/// This thread's cell for `key`, or null if it has none yet.
inline SeriesCell* find_cell(SeriesKey key) noexcept {
  const ThreadCells& cells = *this_thread;
  const auto slot = static_cast<std::uint32_t>(key);
  if (!OBS_DETAIL_LIKELY(slot / cells_per_page < cells.page_count)) return nullptr;
  SeriesCell& cell = cells.pages[slot / cells_per_page].load(std::memory_order_relaxed)[slot % cells_per_page];
  return OBS_DETAIL_LIKELY(cell.key.load(std::memory_order_relaxed) == key) ? &cell : nullptr;
}

inline bool try_add(SeriesKey key, std::uint64_t amount) noexcept {
  SeriesCell* cell = find_cell(key);
  if (cell == nullptr) return false;
  cell->value.store(cell->value.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  return true;
}

template <class T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, int>;

template <class Integer>
constexpr bool is_negative([[maybe_unused]] Integer amount) noexcept {
  if constexpr (std::is_signed_v<Integer>) {
    return amount < 0;
  } else {
    return false;
  }
}

OBS_DETAIL_HOT_API Token enter(Site& site) noexcept;
OBS_DETAIL_HOT_API Token enter(std::string_view name) noexcept;
OBS_DETAIL_API Token enter_under(std::uint32_t path, std::string_view name) noexcept;
OBS_DETAIL_HOT_API void leave(Token token) noexcept;
OBS_DETAIL_API void set_detail(Token token, std::string_view text) noexcept;

OBS_DETAIL_API void add_first(SeriesKey key, std::uint64_t amount) noexcept;
OBS_DETAIL_API void add_first(Site& site, std::uint64_t amount) noexcept;
OBS_DETAIL_HOT_API void add_to_phase(Site& site, std::uint64_t amount) noexcept;
OBS_DETAIL_API void refuse_negative(SeriesKey key) noexcept;
OBS_DETAIL_API void refuse_negative(const Site& site) noexcept;

template <class Integer, IfInteger<Integer> = 0>
void count(Site& site, Integer amount) noexcept {
  if (!OBS_DETAIL_LIKELY(recording())) return;
  if (is_negative(amount)) return refuse_negative(site);
  const auto unsigned_amount = static_cast<std::uint64_t>(+amount);
  if (!try_add(site.id.load(std::memory_order_relaxed), unsigned_amount)) add_first(site, unsigned_amount);
}

template <class Integer, IfInteger<Integer> = 0>
void count_in_phase(Site& site, Integer amount) noexcept {
  if (!OBS_DETAIL_LIKELY(recording())) return;
  if (is_negative(amount)) return refuse_negative(site);
  add_to_phase(site, static_cast<std::uint64_t>(+amount));
}

}  // namespace observatory::detail
