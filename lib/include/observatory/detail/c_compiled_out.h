// The end of c.h when recording is compiled out: the macros, and each function that records, doing nothing.
#pragma once

#ifndef __cplusplus
static inline int obs_detail_ignore(const char* name, ...) { return name != NULL; }

// The dead branches keep the arguments' variables used. A phase stays a declaration, and naming itself uses that too.
#define OBS_DETAIL_PHASE(variable, wanted, name) \
  const int variable = 0 && (wanted) && obs_detail_ignore(name, sizeof variable)
#define OBS_PHASE_IF(condition, name) \
  OBS_DETAIL_PHASE(OBS_DETAIL_JOIN(obs_phase_, OBS_DETAIL_UNIQUE_NUMBER), condition, name)
#define OBS_PHASE(name) OBS_PHASE_IF(1, name)
#define OBS_FUNCTION() OBS_PHASE_IF(1, "")
#define OBS_COUNT(...) (void)(0 && obs_detail_ignore(__VA_ARGS__))
#define OBS_PHASE_COUNT(...) (void)(0 && obs_detail_ignore(__VA_ARGS__))
#endif

#ifdef __cplusplus
#define OBS_DETAIL_ZERO(type) \
  type {}
#else
#define OBS_DETAIL_ZERO(type) \
  (type) { 0 }
#endif

static inline obs_phase obs_begin(const char* name) OBS_DETAIL_NOEXCEPT {
  (void)name;
  return OBS_DETAIL_ZERO(obs_phase);
}
static inline obs_phase obs_begin_capture(const char* name, const char* detail) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)detail;
  return OBS_DETAIL_ZERO(obs_phase);
}
static inline void obs_set_detail(obs_phase phase, const char* detail) OBS_DETAIL_NOEXCEPT {
  (void)phase, (void)detail;
}
static inline void obs_end(obs_phase phase) OBS_DETAIL_NOEXCEPT { (void)phase; }
static inline void obs_end_described(obs_phase phase, obs_describer* describe, void* data) OBS_DETAIL_NOEXCEPT {
  (void)phase, (void)describe, (void)data;
}
static inline obs_context obs_current_context(void) OBS_DETAIL_NOEXCEPT { return OBS_DETAIL_ZERO(obs_context); }
static inline obs_phase obs_begin_under(obs_context parent, const char* name) OBS_DETAIL_NOEXCEPT {
  (void)parent, (void)name;
  return OBS_DETAIL_ZERO(obs_phase);
}
static inline obs_phase obs_begin_capture_under(obs_context parent, const char* name,
                                                const char* detail) OBS_DETAIL_NOEXCEPT {
  (void)parent, (void)name, (void)detail;
  return OBS_DETAIL_ZERO(obs_phase);
}
static inline obs_mark obs_get_mark(void) OBS_DETAIL_NOEXCEPT { return OBS_DETAIL_ZERO(obs_mark); }
static inline void obs_unwind_to(obs_mark mark) OBS_DETAIL_NOEXCEPT { (void)mark; }
static inline obs_counter obs_make_counter(const char* name, const char* help, obs_unit unit) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit;
  return OBS_DETAIL_ZERO(obs_counter);
}
static inline void obs_counter_add(obs_counter counter, double amount) OBS_DETAIL_NOEXCEPT {
  (void)counter, (void)amount;
}
static inline obs_gauge obs_make_gauge(const char* name, const char* help, obs_unit unit) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit;
  return OBS_DETAIL_ZERO(obs_gauge);
}
static inline void obs_gauge_set(obs_gauge gauge, double value) OBS_DETAIL_NOEXCEPT { (void)gauge, (void)value; }
static inline void obs_gauge_add(obs_gauge gauge, double amount) OBS_DETAIL_NOEXCEPT { (void)gauge, (void)amount; }
static inline obs_histogram obs_make_histogram(const char* name, const char* help, obs_unit unit, const double* bounds,
                                               size_t bound_count) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit, (void)bounds, (void)bound_count;
  return OBS_DETAIL_ZERO(obs_histogram);
}
static inline void obs_histogram_observe(obs_histogram histogram, double value) OBS_DETAIL_NOEXCEPT {
  (void)histogram, (void)value;
}
static inline obs_counter_family obs_make_counter_family(const char* name, const char* help, obs_unit unit,
                                                         const char* const* labels,
                                                         size_t label_count) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit, (void)labels, (void)label_count;
  return OBS_DETAIL_ZERO(obs_counter_family);
}
static inline obs_gauge_family obs_make_gauge_family(const char* name, const char* help, obs_unit unit,
                                                     const char* const* labels,
                                                     size_t label_count) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit, (void)labels, (void)label_count;
  return OBS_DETAIL_ZERO(obs_gauge_family);
}
static inline obs_histogram_family obs_make_histogram_family(const char* name, const char* help, obs_unit unit,
                                                             const char* const* labels, size_t label_count,
                                                             const double* bounds,
                                                             size_t bound_count) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit, (void)labels, (void)label_count, (void)bounds, (void)bound_count;
  return OBS_DETAIL_ZERO(obs_histogram_family);
}
static inline obs_counter obs_counter_with(obs_counter_family family, const char* const* values,
                                           size_t count) OBS_DETAIL_NOEXCEPT {
  (void)family, (void)values, (void)count;
  return OBS_DETAIL_ZERO(obs_counter);
}
static inline obs_gauge obs_gauge_with(obs_gauge_family family, const char* const* values,
                                       size_t count) OBS_DETAIL_NOEXCEPT {
  (void)family, (void)values, (void)count;
  return OBS_DETAIL_ZERO(obs_gauge);
}
static inline obs_histogram obs_histogram_with(obs_histogram_family family, const char* const* values,
                                               size_t count) OBS_DETAIL_NOEXCEPT {
  (void)family, (void)values, (void)count;
  return OBS_DETAIL_ZERO(obs_histogram);
}
static inline int obs_counter_remove(obs_counter_family family, const char* const* values,
                                     size_t count) OBS_DETAIL_NOEXCEPT {
  (void)family, (void)values, (void)count;
  return 0;
}
static inline int obs_gauge_remove(obs_gauge_family family, const char* const* values,
                                   size_t count) OBS_DETAIL_NOEXCEPT {
  (void)family, (void)values, (void)count;
  return 0;
}
static inline int obs_histogram_remove(obs_histogram_family family, const char* const* values,
                                       size_t count) OBS_DETAIL_NOEXCEPT {
  (void)family, (void)values, (void)count;
  return 0;
}
static inline obs_callback obs_make_callback_gauge(const char* name, const char* help, obs_unit unit,
                                                   obs_reader* reader, void* data) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit, (void)reader, (void)data;
  return OBS_DETAIL_ZERO(obs_callback);
}
static inline obs_callback obs_make_callback_counter(const char* name, const char* help, obs_unit unit,
                                                     obs_reader* reader, void* data) OBS_DETAIL_NOEXCEPT {
  (void)name, (void)help, (void)unit, (void)reader, (void)data;
  return OBS_DETAIL_ZERO(obs_callback);
}
static inline void obs_remove_callback(obs_callback* callback) OBS_DETAIL_NOEXCEPT { (void)callback; }
static inline void obs_record_allocation(size_t bytes) OBS_DETAIL_NOEXCEPT { (void)bytes; }
static inline void obs_record_free(size_t bytes) OBS_DETAIL_NOEXCEPT { (void)bytes; }

#undef OBS_DETAIL_ZERO
