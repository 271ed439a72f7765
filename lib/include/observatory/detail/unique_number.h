// In newer Clangs, -Wpedantic flags __COUNTER__ wherever our macros are used, unless it comes from a system header.
#pragma once
#pragma GCC system_header

#define OBS_DETAIL_UNIQUE_NUMBER __COUNTER__
