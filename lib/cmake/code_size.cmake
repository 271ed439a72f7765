# Every program that records links most of the core, since the environment can ask any of them for a report.
# This keeps that small. It reorders `sources`, and sets `for_size` and the options of the sources that must be fast.

# Takes those that match out of `sources`, into the list `name`. A unity build gets one source for them all.
function(set_sources_apart name)
  list(JOIN ARGN | pattern)
  set(taken ${sources})
  list(FILTER taken INCLUDE REGEX "/(${pattern})\\.cc$")
  list(REMOVE_ITEM sources ${taken})
  if(CMAKE_UNITY_BUILD)
    list(TRANSFORM taken REPLACE ".+" "#include \"\\0\"\n")
    string(CONCAT includes ${taken})
    set(taken ${CMAKE_CURRENT_BINARY_DIR}/Unity/${name}.cc)
    file(CONFIGURE OUTPUT ${taken} CONTENT "@includes@" @ONLY)
    set_source_files_properties(${taken} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  set(sources ${sources} PARENT_SCOPE)
  set(${name} ${taken} PARENT_SCOPE)
endfunction()

# A host's object may want a template of the standard library's, and the linker takes the first member of the archive
# that happens to have it. So those that few programs need go last, and stay out of a unity build's main object.
set_sources_apart(optional_sources "format/(dump_reader|json_cursor)" "model/merge[a-z_]*")

# A linker that drops unused sections then drops the features that a program does not use.
set(for_size -ffunction-sections -fdata-sections)

set(fast_sources)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  list(APPEND for_size -Os)
  set_sources_apart(fast_sources
    # What runs for each record.
    "recorder/(phase|leave|transitions|thread_clock|durations|clock/wall_clock|registry/names)" "base/utf8"
    "memory/memory|tasks/tasks|metrics/(metrics|families)|captures/(captures|run_[a-z]*)|cpu_split/stretches"
    "format/zone(_segment)?"
    # What runs for each thread, path or series of a snapshot, and for each value of a dump.
    "recorder/(node|thread_reading|registry/path_totals)|collect/(prefetch|thread_reader)"
    "metrics/(series_totals|metric_list)|model/duration_bins|format/json_writer")
  set_source_files_properties(${fast_sources} ${optional_sources} PROPERTIES COMPILE_OPTIONS -O2)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # These give each object a private variant of an inline function, which the linker cannot merge with the others.
    list(APPEND for_size -fno-ipa-sra -fno-partial-inlining)
  endif()
endif()
# Of the copies of an inline function the linker keeps the first, so the fast ones lead.
set(sources ${fast_sources} ${sources} ${optional_sources})
