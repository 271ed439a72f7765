// Observatory for C99. Recording needs GCC or Clang; compiled out, any compiler will do.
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
#elif OBSERVATORY_ENABLED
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
#define OBS_DETAIL_RECORDS static inline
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

/// Writes a detail into `text`, as snprintf() would.
typedef void obs_describer(void* data, char* text, size_t size);
/// As obs_end() for a capture. Only if the run is kept among the slowest, `describe` is then called for its detail.
OBS_DETAIL_RECORDS void obs_end_described(obs_phase phase, obs_describer* describe, void* data) OBS_DETAIL_NOEXCEPT;

/// A path in the phase tree, to nest work under from elsewhere. A zeroed one is the root. It outlives its phase and
/// its thread.
typedef struct obs_context {
  uint64_t origin;
} obs_context;

/// The path of this thread's innermost open phase.
OBS_DETAIL_RECORDS obs_context obs_current_context(void) OBS_DETAIL_NOEXCEPT;
/// These nest under `parent`, whatever this thread has open.
OBS_DETAIL_RECORDS obs_phase obs_begin_under(obs_context parent, const char* name) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS obs_phase obs_begin_capture_under(obs_context parent, const char* name,
                                                     const char* detail) OBS_DETAIL_NOEXCEPT;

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

/// Handles of metrics with one series for each set of label values, to copy freely and never to free.
typedef struct obs_counter_family {
  void* entry;
} obs_counter_family;
typedef struct obs_gauge_family {
  void* entry;
} obs_gauge_family;
typedef struct obs_histogram_family {
  void* entry;
} obs_histogram_family;

OBS_DETAIL_RECORDS obs_counter_family obs_make_counter_family(const char* name, const char* help, obs_unit unit,
                                                              const char* const* labels,
                                                              size_t label_count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS obs_gauge_family obs_make_gauge_family(const char* name, const char* help, obs_unit unit,
                                                          const char* const* labels,
                                                          size_t label_count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS obs_histogram_family obs_make_histogram_family(const char* name, const char* help, obs_unit unit,
                                                                  const char* const* labels, size_t label_count,
                                                                  const double* bounds,
                                                                  size_t bound_count) OBS_DETAIL_NOEXCEPT;

/// The series with these values, in the order of the labels; made on first use. The handle can be kept.
OBS_DETAIL_RECORDS obs_counter obs_counter_with(obs_counter_family family, const char* const* values,
                                                size_t count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS obs_gauge obs_gauge_with(obs_gauge_family family, const char* const* values,
                                            size_t count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS obs_histogram obs_histogram_with(obs_histogram_family family, const char* const* values,
                                                    size_t count) OBS_DETAIL_NOEXCEPT;

/// Forgets a series, and gives 1 if it was there. Its old handles stay safe and record nothing.
OBS_DETAIL_RECORDS int obs_counter_remove(obs_counter_family family, const char* const* values,
                                          size_t count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS int obs_gauge_remove(obs_gauge_family family, const char* const* values,
                                        size_t count) OBS_DETAIL_NOEXCEPT;
OBS_DETAIL_RECORDS int obs_histogram_remove(obs_histogram_family family, const char* const* values,
                                            size_t count) OBS_DETAIL_NOEXCEPT;

/// A metric whose value comes from a function. A zeroed one stands for none.
typedef struct obs_callback {
  void* entry;
} obs_callback;

/// Runs on each thread that takes a snapshot, so possibly on two at once, and under no lock of the library.
typedef double obs_reader(void* data);

OBS_DETAIL_RECORDS obs_callback obs_make_callback_gauge(const char* name, const char* help, obs_unit unit,
                                                        obs_reader* reader, void* data) OBS_DETAIL_NOEXCEPT;
/// For a total that the host already keeps. obs_reset() calls `reader` too.
OBS_DETAIL_RECORDS obs_callback obs_make_callback_counter(const char* name, const char* help, obs_unit unit,
                                                          obs_reader* reader, void* data) OBS_DETAIL_NOEXCEPT;
/// Ends the calls and zeroes `*callback`. It waits for running ones, so hold no lock that the reader takes.
OBS_DETAIL_RECORDS void obs_remove_callback(obs_callback* callback) OBS_DETAIL_NOEXCEPT;

/// Charges bytes from the host's own allocator to this thread's open phases. Call it outside any lock of malloc()'s
/// own.
OBS_DETAIL_RECORDS void obs_record_allocation(size_t bytes) OBS_DETAIL_NOEXCEPT;
/// Lowers this thread's live bytes, from which peaks are taken.
OBS_DETAIL_RECORDS void obs_record_free(size_t bytes) OBS_DETAIL_NOEXCEPT;

/// Names the calling thread in reports.
OBS_DETAIL_API void obs_set_thread_name(const char* name) OBS_DETAIL_NOEXCEPT;
/// Tells this process from others of its program, in dumps and reports.
OBS_DETAIL_API void obs_set_label(const char* label) OBS_DETAIL_NOEXCEPT;
/// Counts calls of `phase` that take longer, and flags those still open past it. Zero is no budget. A `*` makes a
/// pattern.
OBS_DETAIL_API void obs_set_budget(const char* phase, int64_t nanoseconds) OBS_DETAIL_NOEXCEPT;

/// Says that `phase` waits for work, so that its self time is left out of shares.
OBS_DETAIL_API void obs_set_idle(const char* phase) OBS_DETAIL_NOEXCEPT;
/// Splits self time into computing, blocked and preempted; samples functions, if observatory-profiler is linked.
OBS_DETAIL_API void obs_set_profiling(int cpu, int functions) OBS_DETAIL_NOEXCEPT;
/// Sets every switch of profiling, from words as in OBSERVATORY_PROFILE: "cpu,functions", "all", or "" for none.
OBS_DETAIL_API void obs_set_profile(const char* words) OBS_DETAIL_NOEXCEPT;
/// While off, no phase starts and counters and histograms stand still.
OBS_DETAIL_API void obs_set_enabled(int enabled) OBS_DETAIL_NOEXCEPT;
/// Reports start again from zero.
OBS_DETAIL_API void obs_reset(void) OBS_DETAIL_NOEXCEPT;

/// Bounds on what is kept apart. Past them, records go to an entry named "(overflow)". Zero means the default.
typedef struct obs_limits {
  size_t depth;        ///< Phases in a path, 80 at most.
  size_t repeats;      ///< Times that one name appears in a path.
  size_t paths;        ///< Distinct paths.
  size_t names;        ///< Distinct phase names, and as many metric names.
  size_t series;       ///< Series in one family.
  size_t trace_bytes;  ///< The trace's memory.
  int trace_off;       ///< Keep no trace.
} obs_limits;

/// Applies to paths, names and series that are first met after the call, so call it early.
OBS_DETAIL_API void obs_set_limits(obs_limits limits) OBS_DETAIL_NOEXCEPT;

/// Writes a report now: to stderr for "-", else to a file whose extension picks the format, or for a null `path` to
/// where OBSERVATORY_REPORT says. Gives 1 if that worked, else 0 with the cause in errno. Not for a signal handler.
OBS_DETAIL_API int obs_write_report(const char* path) OBS_DETAIL_NOEXCEPT;

/// Writes the calling thread's open phases with their ages and details, and gives 1 if that worked. It is safe in the
/// handler of a crash.
OBS_DETAIL_API int obs_write_open_phases(int descriptor) OBS_DETAIL_NOEXCEPT;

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
