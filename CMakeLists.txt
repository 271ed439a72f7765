cmake_minimum_required(VERSION 3.21)
project(observatory VERSION 0.1.0 LANGUAGES CXX)

option(OBSERVATORY_ENABLED "Compile recording in" ON)
option(OBSERVATORY_BUILD_SERVER "Build observatory::server" ON)
option(OBSERVATORY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(OBSERVATORY_BUILD_DEMO "Build observatory-demo" ${PROJECT_IS_TOP_LEVEL})
option(OBSERVATORY_BUILD_BENCHMARKS "Build the benchmarks" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# The settings of every target that this project compiles. None of them reaches a consumer.
function(observatory_target target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -fexceptions)
endfunction()

find_package(Threads REQUIRED)
add_subdirectory(lib)
if(OBSERVATORY_BUILD_SERVER AND EXISTS ${PROJECT_SOURCE_DIR}/server/CMakeLists.txt)
  add_subdirectory(server)
endif()
if(OBSERVATORY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
