observatory_gtest(split_test SOURCES split_test.cc LIBRARIES observatory::core)
target_link_options(split_test PRIVATE LINKER:--wrap=clock_gettime)

if(NOT TARGET observatory::profiler)
  if(OBSERVATORY_REQUIRE_SUITES)
    message(SEND_ERROR "The tests of functions need observatory::profiler, and that needs libdw.")
  endif()
  return()
endif()
# ThreadSanitizer delays signals, so the library declines to sample under it.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  return()
endif()

# What is sampled is compiled as a release is, with debug information and without frame pointers.
set(as_released -O2 -g -fomit-frame-pointer -fno-sanitize=all -fno-lto)
add_library(known_mix OBJECT hard_frames.cc known_mix.cc)
observatory_target(known_mix)
target_compile_options(known_mix PRIVATE ${as_released})
target_link_libraries(known_mix PUBLIC observatory::profiler)

foreach(name first second stripped)
  add_library(${name}_plugin MODULE plugin.cc)
  observatory_target(${name}_plugin)
  target_compile_options(${name}_plugin PRIVATE ${as_released})
  target_compile_definitions(${name}_plugin PRIVATE HOT_FUNCTION=hot_in_${name})
  target_link_options(${name}_plugin PRIVATE LINKER:--build-id)
endforeach()
target_link_options(stripped_plugin PRIVATE -s)

observatory_gtest(functions_test SOURCES functions_test.cc sample_weights_test.cc LIBRARIES known_mix ${CMAKE_DL_LIBS})
if(NOT OBSERVATORY_SANITIZED)  # It asks glibc's allocator what is in use.
  target_sources(functions_test PRIVATE sample_memory_test.cc)
endif()
target_include_directories(functions_test PRIVATE ${PROJECT_SOURCE_DIR}/lib/src)

set(unoptimized_frames -O0)
set(framed_frames -fno-omit-frame-pointer)
foreach(frames unoptimized optimized framed)
  add_library(${frames}_waiters OBJECT waiters.cc)
  observatory_target(${frames}_waiters)
  target_compile_options(${frames}_waiters PRIVATE ${as_released} ${${frames}_frames})
  target_compile_definitions(${frames}_waiters PRIVATE WAITERS=${frames}_waiters)
  target_link_libraries(${frames}_waiters PRIVATE observatory::core)
endforeach()
observatory_gtest(waits_heap_test SOURCES heap_test.cc waits_test.cc
  LIBRARIES observatory::heap unoptimized_waiters optimized_waiters framed_waiters)
target_compile_definitions(waits_heap_test PRIVATE $<$<BOOL:${OBSERVATORY_SANITIZED}>:HAS_SANITIZER>)

add_executable(restless_host restless_host.cc)
observatory_target(restless_host)
target_link_libraries(restless_host PRIVATE observatory::heap ${CMAKE_DL_LIBS})
foreach(target functions_test restless_host)
  add_dependencies(${target} first_plugin second_plugin stripped_plugin)
  target_compile_definitions(${target} PRIVATE FIRST_PLUGIN="$<TARGET_FILE:first_plugin>"
    SECOND_PLUGIN="$<TARGET_FILE:second_plugin>" STRIPPED_PLUGIN="$<TARGET_FILE:stripped_plugin>")
endforeach()

add_executable(names_host names_host.cc)
observatory_target(names_host)
target_link_libraries(names_host PRIVATE observatory::profiler ${CMAKE_DL_LIBS})
observatory_script_tests(FunctionNames names_test $<TARGET_FILE:names_host> E2E)

# A sanitizer's allocator deadlocks in the child of a busy process.
if(NOT OBSERVATORY_SANITIZED)
  add_test(NAME Functions.RestlessHostIsNeverDisturbed COMMAND restless_host 3)
  set_tests_properties(Functions.RestlessHostIsNeverDisturbed PROPERTIES
    ENVIRONMENT OBSERVATORY_PROFILE=all TIMEOUT 120)
  add_test(NAME Functions.RestlessHostSurvivesProfilingGoingOnAndOff COMMAND restless_host 2 switching)
  set_tests_properties(Functions.RestlessHostSurvivesProfilingGoingOnAndOff PROPERTIES TIMEOUT 120)

  add_test(NAME Functions.MakeValgrindPrintNoWarning COMMAND valgrind --quiet --tool=none
    $<TARGET_FILE:functions_test> --gtest_filter=Functions.AreSampledBesideARuntime*)
  set_tests_properties(Functions.MakeValgrindPrintNoWarning PROPERTIES
    FAIL_REGULAR_EXPRESSION "(==|--)[0-9]+(==|--)" LABELS e2e TIMEOUT 600)

  find_library(OBSERVATORY_jemalloc_LIBRARY libjemalloc.so.2)
  find_library(OBSERVATORY_tcmalloc_LIBRARY libtcmalloc_minimal.so.4)
  foreach(allocator jemalloc tcmalloc)
    if(OBSERVATORY_${allocator}_LIBRARY)
      add_test(NAME Heap.WorksOver_${allocator} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/over_allocator
        ${OBSERVATORY_${allocator}_LIBRARY} $<TARGET_FILE:waits_heap_test>)
    elseif(OBSERVATORY_REQUIRE_SUITES)
      message(SEND_ERROR "The tests of the heap need ${allocator}.")
    endif()
  endforeach()
endif()
