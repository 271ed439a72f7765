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

# Any other way to find a module's unwind tables takes the loader's lock.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_dl_find_object dlfcn.h OBSERVATORY_HAS_DL_FIND_OBJECT)
if(NOT OBSERVATORY_HAS_DL_FIND_OBJECT)
  message(STATUS "observatory::profiler will decline to sample: it needs glibc 2.35 or later.")
  return()
endif()
target_sources(observatory_profiler PRIVATE elf_file.cc modules.cc readable_name.cc source_index.cc stack_walk.cc
  symbolizer.cc)
target_compile_definitions(observatory_profiler PRIVATE OBSERVATORY_HAS_SAFE_UNWINDER)
