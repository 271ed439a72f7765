if(NOT OBSERVATORY_BUILD_BENCHMARKS)
  return()
endif()

find_package(benchmark QUIET)
find_path(OBSERVATORY_LLVM_INCLUDE_DIR llvm/Support/TimeProfiler.h HINTS /usr/lib/llvm-14/include)
# The static library, whose scopes are cheaper than those of the shared one.
find_library(OBSERVATORY_LLVM_LIBRARY LLVMSupport HINTS /usr/lib/llvm-14/lib)
find_library(OBSERVATORY_MICROPROFILE_LIBRARY microprofile)
find_library(OBSERVATORY_LEVELDB_LIBRARY leveldb)
if(NOT (benchmark_FOUND AND OBSERVATORY_LLVM_INCLUDE_DIR AND OBSERVATORY_LLVM_LIBRARY AND OBSERVATORY_LEVELDB_LIBRARY AND
        OBSERVATORY_MICROPROFILE_LIBRARY AND TARGET observatory::server AND TARGET observatory::profiler))
  message(FATAL_ERROR "The benchmarks need the server, the profiler, Google Benchmark, LLVM 14, LevelDB and microprofile "
    "(Debian: libbenchmark-dev, llvm-14-dev, libleveldb-dev and libmicroprofile-dev). tests/bench/run installs them.")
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

add_library(plugin_loops MODULE languages.cc macro_loops.c)
observatory_target(plugin_loops)
target_link_libraries(plugin_loops PRIVATE observatory::core benchmark::benchmark)
observatory_benchmark(plugin_bench plugin_host.cc)
target_link_libraries(plugin_bench PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS})
add_dependencies(plugin_bench plugin_loops)

observatory_benchmark(store_bench store.cc)
target_link_libraries(store_bench PRIVATE observatory::core ${OBSERVATORY_LEVELDB_LIBRARY})

observatory_benchmark(pipeline_bench pipeline.cc)
target_link_libraries(pipeline_bench PRIVATE observatory::core)

observatory_benchmark(idle_bench idle.cc)
target_link_libraries(idle_bench PRIVATE observatory::server)

observatory_benchmark(tenfold_host tenfold_host.cc)
target_link_libraries(tenfold_host PRIVATE observatory::core)

observatory_benchmark(instructions_bench instructions.cc)
target_link_libraries(instructions_bench PRIVATE observatory::heap)

observatory_benchmark(scale_bench scale.cc heap.cc scrape.cc footprint.cc growth.cc sampling.cc overhead.cc)
target_link_libraries(scale_bench PRIVATE observatory::server)

observatory_benchmark(profiling_bench profiling.cc ../profiling/known_mix.cc)
target_link_libraries(profiling_bench PRIVATE observatory::profiler)

observatory_benchmark(waits_heap_bench waits_heap.cc)
target_link_libraries(waits_heap_bench PRIVATE observatory::heap)
