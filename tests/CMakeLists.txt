find_package(GTest QUIET)
if(NOT TARGET GTest::gmock)
  message(FATAL_ERROR "Observatory's tests need GoogleTest. Install it (Debian and Ubuntu: libgtest-dev and "
    "libgmock-dev), or leave them out with -DOBSERVATORY_BUILD_TESTS=OFF.")
endif()
include(GoogleTest)

# A sanitized run leaves out the tests labelled e2e, and need not build the programs that only they use.
set(OBSERVATORY_SANITIZED OFF)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set(OBSERVATORY_SANITIZED ON)
endif()

# With both kinds of code in the libraries' objects, a test links the compiled kind and need not optimize them again.
if(CMAKE_CXX_FLAGS MATCHES -ffat-lto-objects)
  add_compile_options(-fno-lto -O2)
  add_link_options(-fno-lto)
endif()

# A GoogleTest program. What is recorded lives as long as the process, so CTest runs each case in its own.
function(observatory_gtest target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  observatory_target(${target})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 120)
endfunction()

# One test for each function of a shell script whose name starts with a capital. The script gets that name and then
# the other arguments, and exits with 77 to skip. E2E labels them as driving outside programs.
function(observatory_script_tests suite script)
  cmake_parse_arguments(PARSE_ARGV 2 arg E2E "" "")
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} cases REGEX "^[A-Z][A-Za-z0-9]*\\(\\) {$")
  list(TRANSFORM cases REPLACE "\\(.*" "")
  foreach(case IN LISTS cases)
    add_test(NAME ${suite}.${case} COMMAND ${script} ${case} ${arg_UNPARSED_ARGUMENTS})
    set_tests_properties(${suite}.${case} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
    if(arg_E2E OR CMAKE_CROSSCOMPILING)
      set_tests_properties(${suite}.${case} PROPERTIES LABELS e2e)
    endif()
  endforeach()
endfunction()

set(OBSERVATORY_TEST_SUITES "" CACHE STRING "The folders of tests/ to build; all if empty")
option(OBSERVATORY_REQUIRE_SUITES "Fail if a suite leaves itself out of this build" OFF)
set(suites_without_tests bench soak)

set(suites ${OBSERVATORY_TEST_SUITES})
if(NOT suites)
  file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt lib/*/CMakeLists.txt)
  list(TRANSFORM suites REPLACE "/CMakeLists.txt$" "")
endif()
foreach(suite IN LISTS suites)
  add_subdirectory(${suite})
  get_directory_property(added DIRECTORY ${suite} TESTS)
  get_directory_property(discovered DIRECTORY ${suite} TEST_INCLUDE_FILES)
  if(OBSERVATORY_REQUIRE_SUITES AND NOT added AND NOT discovered AND NOT suite IN_LIST suites_without_tests)
    message(SEND_ERROR "The suite tests/${suite} is not built. See the conditions in its CMakeLists.txt.")
  endif()
endforeach()
