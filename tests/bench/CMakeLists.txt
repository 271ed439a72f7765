if(NOT OBSERVATORY_BUILD_BENCHMARKS)
  return()
endif()

find_package(benchmark QUIET)
find_path(OBSERVATORY_LLVM_INCLUDE_DIR llvm/Support/TimeProfiler.h HINTS /usr/lib/llvm-14/include)
# The static library, whose scopes are cheaper than those of the shared one.
find_library(OBSERVATORY_LLVM_LIBRARY LLVMSupport HINTS /usr/lib/llvm-14/lib)
find_library(OBSERVATORY_MICROPROFILE_LIBRARY microprofile)
if(NOT (benchmark_FOUND AND OBSERVATORY_LLVM_INCLUDE_DIR AND OBSERVATORY_LLVM_LIBRARY AND
        OBSERVATORY_MICROPROFILE_LIBRARY AND TARGET observatory::server AND TARGET observatory::profiler))
  message(FATAL_ERROR "The benchmarks need the server, the profiler, Google Benchmark, LLVM 14 and microprofile (Debian: "
    "libbenchmark-dev, llvm-14-dev and libmicroprofile-dev). tests/bench/run installs them.")
endif()

get_filename_component(llvm_folder ${OBSERVATORY_LLVM_LIBRARY} DIRECTORY)

function(observatory_benchmark target)
  add_executable(${target} ${ARGN})
  observatory_target(${target})
  # As a program's own code is compiled, rather than a library's.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_include_directories(${target} SYSTEM PRIVATE
    ${OBSERVATORY_LLVM_INCLUDE_DIR} ${OBSERVATORY_PROMETHEUS_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE ${OBSERVATORY_LLVM_LIBRARY} ${llvm_folder}/libLLVMDemangle.a tinfo z
    ${OBSERVATORY_PROMETHEUS_LIBRARY})
endfunction()

enable_language(C)
observatory_benchmark(recording_bench phases.cc metrics.cc languages.cc macro_loops.c)
target_link_libraries(recording_bench PRIVATE
  observatory::core benchmark::benchmark_main ${OBSERVATORY_MICROPROFILE_LIBRARY})

observatory_benchmark(instructions_bench instructions.cc)
target_link_libraries(instructions_bench PRIVATE observatory::core)

observatory_benchmark(scale_bench scale.cc heap.cc scrape.cc footprint.cc growth.cc sampling.cc overhead.cc)
target_link_libraries(scale_bench PRIVATE observatory::server)

observatory_benchmark(profiling_bench profiling.cc)
target_link_libraries(profiling_bench PRIVATE observatory::profiler)
