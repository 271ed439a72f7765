# Every program that records links most of the core, since the environment can ask any of them for a report.
# This keeps that small. It reorders `sources`, and sets how each is optimized.

# A host's object may want a template of the standard library's, and the linker takes the first member of the archive
# that happens to have it. So those that few programs need go last.
set(optional_pattern "/(format/(dump_reader|json_cursor)|model/merge[a-z_]*|c_api/c_api)\\.cc$")
set(optional_sources ${sources})
list(FILTER optional_sources INCLUDE REGEX ${optional_pattern})
list(REMOVE_ITEM sources ${optional_sources})

# A source with options of its own would be left out of a unity build's one unit.
if(NOT CMAKE_UNITY_BUILD)
  # What runs for each record keeps the build type's own level, and so does what reads and merges dumps in bulk.
  set(per_record "record/.*|clock/.*|tasks/.*|metrics/(metrics|families|series_cells)|capture/(captures|run_.*)"
    "format/zone(_segment)?|base/utf8|registry/names|collect/calibration")
  # What runs for each thread, path or series of a snapshot, or for each value of a dump.
  set(per_row "collect/(thread_reader|stack_copy|series_totals|metric_list|collector|overhead|sampler)"
    "registry/path_totals|model/duration_bins|format/(dump_writer|json_writer)")
  list(JOIN per_record | per_record)
  list(JOIN per_row | per_row)
  set(for_size -Os)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # These give each object a private variant of an inline function, which the linker cannot merge with the others.
    list(APPEND for_size -fno-ipa-sra -fno-partial-inlining)
  endif()
  foreach(source IN LISTS sources)
    if(source MATCHES "/src/(${per_row})\\.cc$")
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
    elseif(NOT source MATCHES "/src/(${per_record})\\.cc$")
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS "$<$<CONFIG:Release>:${for_size}>")
    endif()
  endforeach()
endif()

list(APPEND sources ${optional_sources})
