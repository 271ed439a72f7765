// The inline code behind the macros, written once for C99 and C++. It includes nothing that is slow to compile.
//
// Its structs are views of the start of the library's own, which recorder/layout.h holds to these offsets.
#pragma once

#include <observatory/detail/config.h>

#ifdef __cplusplus
namespace observatory::detail {
struct ThreadCells;
}
using obs_detail_state = observatory::detail::ThreadCells;
extern "C" {
#else
typedef struct obs_detail_state obs_detail_state;
#endif

/// The static record of one macro call. The library fills in `id` on first use and keeps no pointer to it.
struct obs_detail_site {
  const char* name;
  uint32_t size;  ///< Zero if `name` ends at its NUL.
  uint32_t line;  ///< If not zero, `name` is the signature of the C++ function in which this line is.
  uint64_t id;
};

enum {
  obs_detail_token_step = 2048,
  obs_detail_cells_per_page = 128,
  obs_detail_cached_pages = 64,
  obs_detail_recent_nodes = 128,
  obs_detail_frame_bytes = 112,
  // Bits of obs_detail_mode, in such an order that one comparison tells off, on and sampling apart.
  obs_detail_sampling = 1,
  obs_detail_switched_on = 2,
  // Bits of a thread's flags.
  obs_detail_ended_elsewhere = 2,
  obs_detail_sampled_clock = 16
};

struct __attribute__((may_alias)) obs_detail_series_cell {
  uint64_t key;
  uint64_t value;
};

struct __attribute__((may_alias)) obs_detail_counter_cell {
  uint64_t key;
  uint64_t value;
  struct obs_detail_counter_cell* next;
};

struct __attribute__((may_alias)) obs_detail_node {
  struct obs_detail_counter_cell counters;
  uint64_t untimed_calls;
  struct obs_detail_node* last_outer;
  uint32_t name_id;
};

struct __attribute__((may_alias)) obs_detail_frame {
  uint64_t token;
  struct obs_detail_node* node;
  uint64_t start;
  uint64_t rest[obs_detail_frame_bytes / 8 - 3];
};

struct __attribute__((may_alias)) obs_detail_thread {
  struct obs_detail_series_cell* cached_pages[obs_detail_cached_pages];
  uint32_t flags;
  struct obs_detail_frame* top;
  struct obs_detail_frame* fast_limit;
  uint64_t last_token;
  struct obs_detail_node* recent_nodes[obs_detail_recent_nodes];
};

/// Never null: a thread that cannot record points at a state on which every fast path misses.
extern OBS_DETAIL_TLS_API OBS_DETAIL_TLS obs_detail_state* obs_detail_this_thread;
extern OBS_DETAIL_API uint8_t obs_detail_mode;

// The caller looks up the thread, since only its compiler knows whether that takes a call.
OBS_DETAIL_HOT_API uint64_t obs_detail_enter(obs_detail_state* thread,
                                             struct obs_detail_site* site) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_HOT_API void obs_detail_leave(obs_detail_state* thread, uint64_t token) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_API void obs_detail_add_slowly(struct obs_detail_site* site, uint64_t amount) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_HOT_API void obs_detail_add_to_phase(obs_detail_state* thread, struct obs_detail_site* site,
                                                uint64_t amount) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_API void obs_detail_refuse_negative(const struct obs_detail_site* site) OBS_DETAIL_NOEXCEPT;

#define OBS_DETAIL_GET(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define OBS_DETAIL_SET(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
// Pairs with the acquires in copy_stack().
#define OBS_DETAIL_PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

OBS_DETAIL_INLINE struct obs_detail_thread* obs_detail_own_thread(void) OBS_DETAIL_NOEXCEPT {
  void* state = obs_detail_this_thread;
  return OBS_DETAIL_CAST(struct obs_detail_thread*, state);
}

OBS_DETAIL_INLINE int obs_detail_is_on(void) OBS_DETAIL_NOEXCEPT {
  return OBS_DETAIL_GET(obs_detail_mode) & obs_detail_switched_on;
}

/// Adds to a word that only this thread writes. On x86-64 that is one unlocked instruction, which a signal handler
/// cannot split. ThreadSanitizer does not see into assembly, so it gets the portable form.
OBS_DETAIL_INLINE void obs_detail_add_as_owner(uint64_t* word, uint64_t amount) OBS_DETAIL_NOEXCEPT {
#if defined(__x86_64__) && !defined(OBS_DETAIL_THREAD_SANITIZER)
  __asm__ __volatile__("{addq %1, %0|add %0, %1}" : "+m"(*word) : "er"(amount));
#else
  OBS_DETAIL_SET(*word, OBS_DETAIL_GET(*word) + amount);
#endif
}

/// The cached cell for `key`. It is the right one only if its own key matches. The key's second byte picks the page,
/// and its first is the cell's offset there in words, so that neither takes a shift.
OBS_DETAIL_INLINE struct obs_detail_series_cell* obs_detail_cached_cell(uint64_t key) OBS_DETAIL_NOEXCEPT {
  void* page = OBS_DETAIL_GET(obs_detail_own_thread()->cached_pages[key / 256 % obs_detail_cached_pages]);
  void* cell = OBS_DETAIL_CAST(uint64_t*, page) + key % 256;
  return OBS_DETAIL_CAST(struct obs_detail_series_cell*, cell);
}

OBS_DETAIL_INLINE int obs_detail_try_add(uint64_t key, uint64_t amount) OBS_DETAIL_NOEXCEPT {
  struct obs_detail_series_cell* cell = obs_detail_cached_cell(key);
  if (!OBS_DETAIL_LIKELY(OBS_DETAIL_GET(cell->key) == key)) return 0;
  obs_detail_add_as_owner(&cell->value, amount);
  return 1;
}

OBS_DETAIL_INLINE void obs_detail_count(struct obs_detail_site* site, uint64_t amount,
                                        int negative) OBS_DETAIL_NOEXCEPT {
  if (negative) {
    obs_detail_refuse_negative(site);
  } else if (!OBS_DETAIL_LIKELY(obs_detail_try_add(OBS_DETAIL_GET(site->id), amount)) && obs_detail_is_on()) {
    obs_detail_add_slowly(site, amount);
  }
}

/// Only the phase's cell is written. The collector adds these cells into the process-wide counter.
OBS_DETAIL_INLINE int obs_detail_try_add_to_phase(struct obs_detail_site* site, uint64_t amount) OBS_DETAIL_NOEXCEPT {
  struct obs_detail_thread* thread = obs_detail_own_thread();
  struct obs_detail_frame* top = OBS_DETAIL_GET(thread->top);
  if (OBS_DETAIL_LIKELY(top < OBS_DETAIL_GET(thread->fast_limit) &&
                        (OBS_DETAIL_GET(thread->flags) & obs_detail_ended_elsewhere) == 0)) {
    const uint64_t key = OBS_DETAIL_GET(site->id);
    struct obs_detail_counter_cell* cell = &OBS_DETAIL_GET(top->node)->counters;
    do {
      if (OBS_DETAIL_LIKELY(OBS_DETAIL_GET(cell->key) == key)) {
        obs_detail_add_as_owner(&cell->value, amount);
        return 1;
      }
      cell = OBS_DETAIL_GET(cell->next);
    } while (cell != OBS_DETAIL_NULL);
  }
  return 0;
}

OBS_DETAIL_INLINE void obs_detail_count_in_phase(struct obs_detail_site* site, uint64_t amount,
                                                 int negative) OBS_DETAIL_NOEXCEPT {
  if (!OBS_DETAIL_LIKELY(obs_detail_is_on())) return;
  if (negative) {
    obs_detail_refuse_negative(site);
  } else if (!obs_detail_try_add_to_phase(site, amount)) {
    obs_detail_add_to_phase(obs_detail_this_thread, site, amount);
  }
}

/// One call of a site's phase. Its token is zero if it is not recorded.
struct obs_detail_call {
  uint64_t token;
  struct obs_detail_node* sampled_node;  ///< Set if inline code opened it.
};

/// Under the sampled clock a phase costs less than two function calls would, so its usual case is inline. It does what
/// push_frame() does under a FastPathGuard.
OBS_DETAIL_INLINE int obs_detail_try_sampled(struct obs_detail_site* site,
                                             struct obs_detail_call* call) OBS_DETAIL_NOEXCEPT {
  struct obs_detail_thread* thread = obs_detail_own_thread();
  struct obs_detail_frame* top = OBS_DETAIL_GET(thread->top);
  const uint32_t name_id = OBS_DETAIL_CAST(uint32_t, OBS_DETAIL_GET(site->id));
  struct obs_detail_frame* limit;
  if (!OBS_DETAIL_LIKELY(OBS_DETAIL_GET(thread->flags) == obs_detail_sampled_clock)) return 0;
  // A load between each two tests keeps the compiler from joining them, which takes more instructions.
  limit = OBS_DETAIL_GET(thread->fast_limit);
  if (!OBS_DETAIL_LIKELY(top < limit)) return 0;
  // A variable of its own would live as long as the call, and draw -Wclobbered in a function that calls setjmp().
  call->sampled_node = thread->recent_nodes[name_id % obs_detail_recent_nodes];
  if (!OBS_DETAIL_LIKELY(call->sampled_node->name_id == name_id)) return 0;
  if (!OBS_DETAIL_LIKELY(call->sampled_node->last_outer == OBS_DETAIL_GET(top->node))) return 0;
  OBS_DETAIL_SET(thread->fast_limit, OBS_DETAIL_NULL);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  call->token = thread->last_token += obs_detail_token_step;
  // Spares obs_detail_close() its two tests.
  if (call->token == 0 || call->sampled_node == OBS_DETAIL_NULL) __builtin_unreachable();
  OBS_DETAIL_PUBLISH(top[1].token, call->token);
  OBS_DETAIL_PUBLISH(top[1].node, call->sampled_node);
  OBS_DETAIL_PUBLISH(top[1].start, 0);
  OBS_DETAIL_PUBLISH(thread->top, top + 1);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  OBS_DETAIL_SET(thread->fast_limit, limit);
  return 1;
}

OBS_DETAIL_INLINE struct obs_detail_call obs_detail_open(struct obs_detail_site* site, int wanted) OBS_DETAIL_NOEXCEPT {
  struct obs_detail_call call = {0, OBS_DETAIL_NULL};
  const uint8_t mode = OBS_DETAIL_GET(obs_detail_mode);
  if (!wanted || !OBS_DETAIL_LIKELY(mode >= obs_detail_switched_on)) return call;
  if (mode == obs_detail_switched_on || !obs_detail_try_sampled(site, &call)) {
    call.sampled_node = OBS_DETAIL_NULL;
    call.token = obs_detail_enter(obs_detail_this_thread, site);
  }
  return call;
}

OBS_DETAIL_INLINE void obs_detail_close(const struct obs_detail_call* call) OBS_DETAIL_NOEXCEPT {
  if (call->token == 0) return;
  if (call->sampled_node != OBS_DETAIL_NULL) {
    struct obs_detail_thread* thread = obs_detail_own_thread();
    struct obs_detail_frame* top = OBS_DETAIL_GET(thread->top);
    if (OBS_DETAIL_LIKELY(OBS_DETAIL_GET(thread->flags) == obs_detail_sampled_clock &&
                          OBS_DETAIL_GET(top->token) == call->token)) {
      OBS_DETAIL_PUBLISH(thread->top, top - 1);
      obs_detail_add_as_owner(&call->sampled_node->untimed_calls, 1);
      return;
    }
  }
  obs_detail_leave(obs_detail_this_thread, call->token);
}

#ifdef __cplusplus
}  // extern "C"
#endif

// Picks OBS_DETAIL_COUNT_N, which each language defines, by the number of arguments. The amount may itself hold commas,
// as a template's arguments do.
#define OBS_DETAIL_COUNT_FORM(...)                                                                                \
  OBS_DETAIL_SEVENTH(__VA_ARGS__, OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_N, \
                     OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_1, unused)
#define OBS_DETAIL_SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define OBS_DETAIL_COUNT_1(function, name) OBS_DETAIL_COUNT_N(function, name, 1U)
