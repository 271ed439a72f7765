# Every program that records links most of the core, since the environment can ask any of them for a report.
# This keeps that small. It reorders `sources`, and sets `for_size` and the options of the sources that must be fast.

# A host's object may want a template of the standard library's, and the linker takes the first member of the archive
# that happens to have it. So those that few programs need go last, and stay out of a unity build's one object.
set(optional_sources ${sources})
list(FILTER optional_sources INCLUDE REGEX "/(format/(dump_reader|json_cursor)|model/merge[a-z_]*)\\.cc$")
set_source_files_properties(${optional_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
list(REMOVE_ITEM sources ${optional_sources})
list(APPEND sources ${optional_sources})

# A linker that drops unused sections then drops the features that a program does not use.
set(for_size -ffunction-sections -fdata-sections)

if(CMAKE_BUILD_TYPE STREQUAL Release)
  list(APPEND for_size -Os)
  # What runs for each record.
  set(fast "recorder/(phase|leave|transitions|thread_clock|durations|clock/wall_clock|registry/names)" "base/utf8"
    "memory/memory|tasks/tasks|metrics/(metrics|families)|captures/(captures|run_.*)|cpu_split/stretches"
    "format/zone(_segment)?"
    # What runs for each thread, path or series of a snapshot, and for each value of a dump.
    "recorder/(node|thread_reading|registry/path_totals)|collect/thread_reader|metrics/(series_totals|metric_list)"
    "model/(duration_bins|merge[a-z_]*)|format/(dump_reader|json_cursor|json_writer)")
  list(JOIN fast | fast)
  set(fast_sources ${sources})
  list(FILTER fast_sources INCLUDE REGEX "/(${fast})\\.cc$")
  set_source_files_properties(${fast_sources} PROPERTIES COMPILE_OPTIONS -O2)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # These give each object a private variant of an inline function, which the linker cannot merge with the others.
    list(APPEND for_size -fno-ipa-sra -fno-partial-inlining)
  endif()
endif()
