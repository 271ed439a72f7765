# observatory::profiler. It is always static: the core finds its one symbol wherever the program has linked it.
find_path(OBSERVATORY_LIBDW_INCLUDE_DIR elfutils/libdwelf.h)
find_library(OBSERVATORY_LIBDW_LIBRARY dw)
find_library(OBSERVATORY_LIBELF_LIBRARY elf)
mark_as_advanced(OBSERVATORY_LIBDW_INCLUDE_DIR OBSERVATORY_LIBDW_LIBRARY OBSERVATORY_LIBELF_LIBRARY)
if(NOT (OBSERVATORY_LIBDW_INCLUDE_DIR AND OBSERVATORY_LIBDW_LIBRARY AND OBSERVATORY_LIBELF_LIBRARY))
  set(advice "observatory::profiler needs libdw. Install it (Debian and Ubuntu: libdw-dev), or add its prefix to \
CMAKE_PREFIX_PATH.")
  if(OBSERVATORY_BUILD_PROFILER STREQUAL "AUTO")
    message(STATUS "Left out: ${advice}")
    return()
  endif()
  message(FATAL_ERROR "${advice}")
endif()

add_library(observatory_profiler STATIC profiler.cc)
add_library(observatory::profiler ALIAS observatory_profiler)
observatory_target(observatory_profiler)
set_target_properties(observatory_profiler PROPERTIES EXPORT_NAME profiler)
target_include_directories(observatory_profiler PRIVATE ../src)
target_include_directories(observatory_profiler SYSTEM PRIVATE ${OBSERVATORY_LIBDW_INCLUDE_DIR})
target_link_libraries(observatory_profiler PUBLIC observatory::core
  PRIVATE $<BUILD_INTERFACE:${OBSERVATORY_LIBDW_LIBRARY}> $<BUILD_INTERFACE:${OBSERVATORY_LIBELF_LIBRARY}>)
# The core's reference is weak, which takes nothing out of an archive.
target_link_options(observatory_profiler INTERFACE LINKER:--undefined=obs_detail_profiler LINKER:-z,nodelete)
foreach(library IN LISTS OBSERVATORY_CXX_RUNTIME)
  target_link_libraries(observatory_profiler INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
endforeach()

# An unwinder that finds its tables in any other way than by _dl_find_object takes the loader's lock.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgcc_eh.a
  OUTPUT_VARIABLE gcc_unwinder OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${CMAKE_NM} --undefined-only ${gcc_unwinder} OUTPUT_VARIABLE its_needs ERROR_QUIET)
if(NOT its_needs MATCHES "_dl_find_object")
  message(STATUS "observatory::profiler will decline to sample: it needs the unwinder of GCC 12 on glibc 2.35.")
  return()
endif()

add_library(observatory_unwinder OBJECT unwinder.cc)
observatory_target(observatory_unwinder)
set_target_properties(observatory_unwinder PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(observatory_unwinder PRIVATE -fno-lto -fno-exceptions -fno-sanitize=all)
add_custom_command(OUTPUT own_unwinder.o
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o own_unwinder.o $<TARGET_OBJECTS:observatory_unwinder> ${gcc_unwinder}
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=obs_detail_unwind --keep-global-symbol=obs_detail_enclosing_function
    own_unwinder.o
  DEPENDS observatory_unwinder $<TARGET_OBJECTS:observatory_unwinder> VERBATIM)
target_sources(observatory_profiler PRIVATE elf_file.cc modules.cc source_index.cc stack_walk.cc symbolizer.cc
  ${CMAKE_CURRENT_BINARY_DIR}/own_unwinder.o)
target_compile_definitions(observatory_profiler PRIVATE OBSERVATORY_HAS_SAFE_UNWINDER)
