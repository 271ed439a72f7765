// What the inline parts of phases and counters need from the library.
#pragma once

#include <observatory/detail/config.h>
#include <observatory/detail/layout.h>

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

// The cheapest model moves all thread-locals of the module that defines one into glibc's small reserve. That suits the
// shared library, but not a plugin with the static one inside it. In an executable the linker makes any model cheap.
#if defined(OBSERVATORY_SHARED) && defined(__GLIBC__)
#define OBS_DETAIL_TLS __attribute__((tls_model("initial-exec"))) __thread
#else
#define OBS_DETAIL_TLS __thread
#endif

// With -Bsymbolic-functions a module's functions are its own while its variables may be another's, so a static copy
// keeps this one to itself. If its calls then go to another copy, its inline code misses and leaves all to that one.
#ifdef OBS_DETAIL_BUILDING_STATIC
#define OBS_DETAIL_TLS_API __attribute__((visibility("protected")))
#else
#define OBS_DETAIL_TLS_API OBS_DETAIL_API
#endif

namespace observatory::detail {

/// Never null: a thread that cannot record points at a state on which every fast path misses.
extern OBS_DETAIL_TLS_API OBS_DETAIL_TLS ThreadCells* this_thread;

enum Mode : std::uint8_t { switched_on = 1, sampling = 2 };
extern OBS_DETAIL_API std::atomic<std::uint8_t> mode;

inline bool recording() noexcept { return compiled_in && (mode.load(std::memory_order_relaxed) & switched_on) != 0; }

/// The cached cell for `key`. It is the right one only if its own key matches.
inline SeriesCell& cached_cell(SeriesKey key) noexcept {
  const auto slot = static_cast<std::uint32_t>(key);
  return this_thread->cached_pages[slot / cells_per_page % cached_page_count].load(
      std::memory_order_relaxed)[slot % cells_per_page];
}

[[gnu::always_inline]] inline bool try_add(SeriesKey key, std::uint64_t amount) noexcept {
  SeriesCell& cell = cached_cell(key);
  if (!OBS_DETAIL_LIKELY(cell.key.load(std::memory_order_relaxed) == key)) return false;
  add_as_owner(cell.value, amount);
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

// The caller looks up `this_thread`, since only its compiler knows whether that takes a call.
OBS_DETAIL_HOT_API Token enter_on(ThreadCells& thread, Site& site) noexcept;
OBS_DETAIL_HOT_API Token enter_on(ThreadCells& thread, std::string_view name) noexcept;
OBS_DETAIL_HOT_API void leave_on(ThreadCells& thread, Token token) noexcept;
[[gnu::always_inline]] inline Token enter(Site& site) noexcept { return enter_on(*this_thread, site); }
[[gnu::always_inline]] inline Token enter(std::string_view name) noexcept { return enter_on(*this_thread, name); }
[[gnu::always_inline]] inline void leave(Token token) noexcept { leave_on(*this_thread, token); }

OBS_DETAIL_API Token enter_under(std::uint32_t path, std::string_view name) noexcept;
OBS_DETAIL_API void set_detail(Token token, std::string_view text) noexcept;

OBS_DETAIL_API void add_slowly(SeriesKey key, std::uint64_t amount) noexcept;
OBS_DETAIL_API void add_slowly(Site& site, std::uint64_t amount) noexcept;
OBS_DETAIL_HOT_API void add_to_phase_slowly(Site& site, std::uint64_t amount) noexcept;
OBS_DETAIL_API void refuse_negative(SeriesKey key) noexcept;
OBS_DETAIL_API void refuse_negative(const Site& site) noexcept;

template <class Integer, IfInteger<Integer> = 0>
[[gnu::always_inline]] inline void count(Site& site, Integer amount) noexcept {
  if (is_negative(amount)) return refuse_negative(site);
  const auto unsigned_amount = static_cast<std::uint64_t>(+amount);
  if (OBS_DETAIL_LIKELY(try_add(site.id.load(std::memory_order_relaxed), unsigned_amount))) return;
  if (recording()) add_slowly(site, unsigned_amount);
}

template <class Integer, IfInteger<Integer> = 0>
[[gnu::always_inline]] inline void count_in_phase(Site& site, Integer amount) noexcept {
  if (!OBS_DETAIL_LIKELY(recording())) return;
  if (is_negative(amount)) return refuse_negative(site);
  // Only the phase's cell is written. The collector adds these cells into the process-wide counter.
  const ThreadCells& thread = *this_thread;
  Frame* top = thread.top.get();
  if (OBS_DETAIL_LIKELY(top < thread.fast_limit.get() &&
                        (thread.flags.load(std::memory_order_relaxed) & ended_elsewhere) == 0)) {
    const SeriesKey key = site.id.load(std::memory_order_relaxed);
    CounterCell* cell = &head_of(head_of(top).node.get()).counters;
    do {
      if (OBS_DETAIL_LIKELY(cell->key.get() == key)) return cell->value.add(static_cast<std::uint64_t>(+amount));
      cell = cell->next.get();
    } while (cell != nullptr);
  }
  add_to_phase_slowly(site, static_cast<std::uint64_t>(+amount));
}

}  // namespace observatory::detail
