// In newer Clangs, -Wpedantic flags __COUNTER__ wherever our macros are used, unless it comes from a system header.
#pragma once
#ifdef __clang__
#pragma clang system_header
#endif

#ifdef __COUNTER__
#define OBS_DETAIL_UNIQUE_NUMBER __COUNTER__
#else
#define OBS_DETAIL_UNIQUE_NUMBER __LINE__
#endif
