find_package(GTest QUIET)
if(NOT TARGET GTest::gmock)
  message(FATAL_ERROR "Observatory's tests need GoogleTest. Install it (Debian and Ubuntu: libgtest-dev and "
    "libgmock-dev), or leave them out with -DOBSERVATORY_BUILD_TESTS=OFF.")
endif()
include(GoogleTest)

# A GoogleTest program. What is recorded lives as long as the process, so CTest runs each case in its own.
function(observatory_gtest target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  observatory_target(${target})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 120)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
