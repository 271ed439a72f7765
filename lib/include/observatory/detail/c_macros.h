// What the macros of c.h expand to in C, with recording compiled in.
#pragma once

#include <observatory/detail/fast_paths.h>

// A site reads its name once, so a buffer that may change is refused. A literal's type in C is not const.
#define OBS_DETAIL_CHECK_NAME(n, name)                                                                              \
  __extension__ typedef char OBS_DETAIL_JOIN(                                                                       \
      this_macro_takes_a_string_literal_so_use_OBS_FUNCTION_or_obs_begin_,                                          \
      n)[__builtin_constant_p(name) || __builtin_types_compatible_p(__typeof__(&(name)), const char(*)[]) ? 1 : -1] \
      __attribute__((unused))

// GCC lets a goto or a switch jump past a variable with a cleanup, and then runs that on garbage. It refuses a jump
// past a variably modified type, which takes no code or stack. Clang refuses both.
#ifdef __clang__
#define OBS_DETAIL_NO_JUMP_PAST(n) typedef int OBS_DETAIL_JOIN(obs_unused_, n) __attribute__((unused))
#else
#define OBS_DETAIL_NO_JUMP_PAST(n)                                                                         \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"") typedef char OBS_DETAIL_JOIN( \
      a_jump_cannot_pass_OBS_PHASE_so_put_it_in_a_block_, n)[((void)0, 1)] __attribute__((unused));        \
  _Pragma("GCC diagnostic pop") typedef int OBS_DETAIL_JOIN(obs_unused_, n) __attribute__((unused))
#endif

// The `| 0` refuses an amount that is no integer, and the comparisons draw no warning for an unsigned one.
#define OBS_DETAIL_PHASE(n, wanted, name)                                                                          \
  OBS_DETAIL_CHECK_NAME(n, name);                                                                                  \
  OBS_DETAIL_NO_JUMP_PAST(n);                                                                                      \
  static struct obs_detail_site OBS_DETAIL_JOIN(obs_site_, n) = {name, 0, 0, 0};                                   \
  const struct obs_detail_call OBS_DETAIL_JOIN(obs_phase_, n) __attribute__((cleanup(obs_detail_close), unused)) = \
      obs_detail_open(&OBS_DETAIL_JOIN(obs_site_, n), wanted)
#define OBS_DETAIL_COUNT_N(function, name, ...)                                         \
  do {                                                                                  \
    OBS_DETAIL_CHECK_NAME(count, name);                                                 \
    static struct obs_detail_site obs_count_site = {name, 0, 0, 0};                     \
    const __typeof__((__VA_ARGS__) | 0) obs_amount = (__VA_ARGS__);                     \
    function(&obs_count_site, (uint64_t)obs_amount, obs_amount < 1 && obs_amount != 0); \
  } while (0)
