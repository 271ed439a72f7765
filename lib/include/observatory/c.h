// Observatory for C99, with GCC or Clang.
//
//   int parse(const char* source, size_t size) {
//     OBS_FUNCTION();                   /* times the rest of the scope, however it is left */
//     OBS_COUNT("source_bytes", size);  /* one plain add on this thread */
//     ...
//   }
//
// There is no set-up call. A C++ file may include this too, and gets the C++ macros of the same names.
// Strings are copied, and a null one counts as empty. Threads: any, unless a comment says otherwise.
#pragma once

// NOLINTBEGIN(modernize-deprecated-headers,modernize-use-using): this is C.
#include <observatory/detail/config.h>
#include <observatory/detail/unique_number.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
#include <observatory/macros.h>
}
extern "C" {
#else
#include <observatory/detail/c_macros.h>

/// Times the rest of the scope as a phase. It is a declaration, and `name` is a string literal.
#define OBS_PHASE(name) OBS_DETAIL_PHASE(OBS_DETAIL_UNIQUE_NUMBER, 1, name)

/// As OBS_PHASE if `condition` holds. If not, the time stays with the phase around it.
#define OBS_PHASE_IF(condition, name) OBS_DETAIL_PHASE(OBS_DETAIL_UNIQUE_NUMBER, (condition) ? 1 : 0, name)

/// As OBS_PHASE, named after the enclosing function.
#define OBS_FUNCTION() OBS_DETAIL_PHASE(OBS_DETAIL_UNIQUE_NUMBER, 1, __func__)

/// OBS_COUNT("name") adds 1 to a counter, OBS_COUNT("name", n) adds the integer n. The name is a string literal.
#define OBS_COUNT(...) OBS_DETAIL_COUNT_FORM(__VA_ARGS__)(obs_detail_count, __VA_ARGS__)

/// As OBS_COUNT, and also charges the innermost open phase.
#define OBS_PHASE_COUNT(...) OBS_DETAIL_COUNT_FORM(__VA_ARGS__)(obs_detail_count_in_phase, __VA_ARGS__)
#endif

// With recording compiled out, the functions that record are empty and inline.
#if OBSERVATORY_ENABLED
#define OBS_DETAIL_RECORDS OBS_DETAIL_HOT_API
#else
#define OBS_DETAIL_RECORDS static __inline__ __attribute__((always_inline, unused))
#endif

/// One call of a phase. A zeroed one stands for none. Threads: the one that began it.
typedef struct obs_phase {
  uint64_t token;
} obs_phase;

/// Begins a call of a phase whose name is known at run time, under this thread's innermost open phase.
OBS_DETAIL_RECORDS obs_phase obs_begin(const char* name) OBS_DETAIL_NOEXCEPT;
/// As obs_begin(), and the slowest runs of each name are kept with `detail` and with the tree of what happened inside.
OBS_DETAIL_RECORDS obs_phase obs_begin_capture(const char* name, const char* detail) OBS_DETAIL_NOEXCEPT;
/// Says what this call works on, such as a file or a query.
OBS_DETAIL_RECORDS void obs_set_detail(obs_phase phase, const char* detail) OBS_DETAIL_NOEXCEPT;
/// Ends this call and any still open inside it. A second end does nothing.
OBS_DETAIL_RECORDS void obs_end(obs_phase phase) OBS_DETAIL_NOEXCEPT;

/// A place in this thread's stack of phases. Threads: the one that took it.
typedef struct obs_mark {
  uint64_t token;
} obs_mark;

/// Take one before setjmp().
OBS_DETAIL_RECORDS obs_mark obs_get_mark(void) OBS_DETAIL_NOEXCEPT;
/// Ends the phases opened since `mark`, whose ends a longjmp() skipped.
OBS_DETAIL_RECORDS void obs_unwind_to(obs_mark mark) OBS_DETAIL_NOEXCEPT;

typedef enum obs_unit { OBS_UNIT_NONE, OBS_UNIT_BYTES, OBS_UNIT_SECONDS } obs_unit;

/// Handles of metrics, to copy freely and never to free. Those with one name share one metric.
typedef struct obs_counter {
  uint64_t key;
} obs_counter;
typedef struct obs_gauge {
  uint64_t key;
} obs_gauge;
typedef struct obs_histogram {
  uint64_t key;
} obs_histogram;

OBS_DETAIL_RECORDS obs_counter obs_make_counter(const char* name, const char* help, obs_unit unit) OBS_DETAIL_NOEXCEPT;
/// Whole amounts are summed exactly. A negative one is dropped and listed under problems.
OBS_DETAIL_RECORDS void obs_counter_add(obs_counter counter, double amount) OBS_DETAIL_NOEXCEPT;

OBS_DETAIL_RECORDS obs_gauge obs_make_gauge(const char* name, const char* help, obs_unit unit) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS void obs_gauge_set(obs_gauge gauge, double value) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS void obs_gauge_add(obs_gauge gauge, double amount) OBS_DETAIL_NOEXCEPT;

/// `bounds` are the buckets' inclusive upper ends, rising. A last bucket up to infinity is implied.
OBS_DETAIL_RECORDS obs_histogram obs_make_histogram(const char* name, const char* help, obs_unit unit,
                                                    const double* bounds, size_t bound_count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS void obs_histogram_observe(obs_histogram histogram, double value) OBS_DETAIL_NOEXCEPT;

/// Charges bytes from the host's own allocator to this thread's open phases. Call it outside any lock of malloc()'s
/// own.
OBS_DETAIL_RECORDS void obs_record_allocation(size_t bytes) OBS_DETAIL_NOEXCEPT;
/// Lowers this thread's live bytes, from which peaks are taken.
OBS_DETAIL_RECORDS void obs_record_free(size_t bytes) OBS_DETAIL_NOEXCEPT;

/// Names the calling thread in reports.
OBS_DETAIL_API void obs_set_thread_name(const char* name) OBS_DETAIL_NOEXCEPT;
/// Tells this process from others of its program, in dumps and reports.
OBS_DETAIL_API void obs_set_label(const char* label) OBS_DETAIL_NOEXCEPT;
/// Counts calls of `phase` that take longer, and flags those still open past it. Zero removes the budget.
OBS_DETAIL_API void obs_set_budget(const char* phase, int64_t nanoseconds) OBS_DETAIL_NOEXCEPT;
/// Splits self time into computing, blocked and preempted; samples functions, if observatory-profiler is linked.
OBS_DETAIL_API void obs_set_profiling(int cpu, int functions) OBS_DETAIL_NOEXCEPT;
/// While off, no phase starts and counters and histograms stand still.
OBS_DETAIL_API void obs_set_enabled(int enabled) OBS_DETAIL_NOEXCEPT;
/// Reports start again from zero.
OBS_DETAIL_API void obs_reset(void) OBS_DETAIL_NOEXCEPT;

/// Writes a report now: to stderr for "-", else to a file whose extension picks the format, or for a null `path` to
/// where OBSERVATORY_REPORT says. Gives 1 if that worked, else 0 with the cause in errno. Not for a signal handler.
OBS_DETAIL_API int obs_write_report(const char* path) OBS_DETAIL_NOEXCEPT;

/// A running server, or the reason why there is none. These four functions are in the server's library.
typedef struct obs_server obs_server;

/// Serves the page and /metrics on threads of its own, until obs_stop() or exit(). `address` is "host:port" or
/// "unix:PATH"; null means OBSERVATORY_ADDR, or else 127.0.0.1:9464. Gives null only if memory ran out, which the other
/// three accept.
OBS_DETAIL_API obs_server* obs_serve(const char* address) OBS_DETAIL_NOEXCEPT;
/// Why it does not serve, or null if it does. This text and the next last until obs_stop().
OBS_DETAIL_API const char* obs_server_error(const obs_server* server) OBS_DETAIL_NOEXCEPT;
/// The page's address, such as "http://127.0.0.1:9464/stats". Empty after an error.
OBS_DETAIL_API const char* obs_server_url(const obs_server* server) OBS_DETAIL_NOEXCEPT;
/// Closes the port and frees `server`, also after an error.
OBS_DETAIL_API void obs_stop(obs_server* server) OBS_DETAIL_NOEXCEPT;

#if !OBSERVATORY_ENABLED
#include <observatory/detail/c_compiled_out.h>
#endif

#ifdef __cplusplus
}  // extern "C"
#endif
// NOLINTEND(modernize-deprecated-headers,modernize-use-using)
