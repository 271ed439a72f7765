// The end of c.h when recording is compiled out: each function that records, doing nothing.
#pragma once

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define OBS_DETAIL_RETURN_NONE(type) \
  const type none = {0};             \
  return none

OBS_DETAIL_RECORDS obs_phase obs_begin(const char* name) OBS_DETAIL_NOEXCEPT { OBS_DETAIL_RETURN_NONE(obs_phase); }
OBS_DETAIL_RECORDS obs_phase obs_begin_capture(const char* name, const char* detail) OBS_DETAIL_NOEXCEPT {
  OBS_DETAIL_RETURN_NONE(obs_phase);
}
OBS_DETAIL_RECORDS void obs_set_detail(obs_phase phase, const char* detail) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS void obs_end(obs_phase phase) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS obs_mark obs_get_mark(void) OBS_DETAIL_NOEXCEPT { OBS_DETAIL_RETURN_NONE(obs_mark); }
OBS_DETAIL_RECORDS void obs_unwind_to(obs_mark mark) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS obs_counter obs_make_counter(const char* name, const char* help, obs_unit unit) OBS_DETAIL_NOEXCEPT {
  OBS_DETAIL_RETURN_NONE(obs_counter);
}
OBS_DETAIL_RECORDS void obs_counter_add(obs_counter counter, double amount) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS obs_gauge obs_make_gauge(const char* name, const char* help, obs_unit unit) OBS_DETAIL_NOEXCEPT {
  OBS_DETAIL_RETURN_NONE(obs_gauge);
}
OBS_DETAIL_RECORDS void obs_gauge_set(obs_gauge gauge, double value) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS void obs_gauge_add(obs_gauge gauge, double amount) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS obs_histogram obs_make_histogram(const char* name, const char* help, obs_unit unit,
                                                    const double* bounds, size_t bound_count) OBS_DETAIL_NOEXCEPT {
  OBS_DETAIL_RETURN_NONE(obs_histogram);
}
OBS_DETAIL_RECORDS void obs_histogram_observe(obs_histogram histogram, double value) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS void obs_record_allocation(size_t bytes) OBS_DETAIL_NOEXCEPT {}
OBS_DETAIL_RECORDS void obs_record_free(size_t bytes) OBS_DETAIL_NOEXCEPT {}

#undef OBS_DETAIL_RETURN_NONE
#pragma GCC diagnostic pop
