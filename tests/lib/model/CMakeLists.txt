find_package(nlohmann_json REQUIRED)

observatory_gtest(model_test
  SOURCES dump_test.cc functions_test.cc measures_test.cc merge_property_test.cc merge_test.cc large_sums_test.cc
    trace_test.cc waits_heap_test.cc ../report/sample.cc
  LIBRARIES observatory::core nlohmann_json::nlohmann_json)
target_include_directories(model_test PRIVATE ${PROJECT_SOURCE_DIR}/lib/src)
target_compile_definitions(model_test PRIVATE REPORT_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/../report")

# The command's objects of the four lowest layers: all of them, and nothing else of the library.
if(NOT TARGET observatory_formats)
  return()
endif()
add_executable(without_recorder without_recorder.cc $<TARGET_OBJECTS:observatory_formats>)
observatory_target(without_recorder)
target_link_libraries(without_recorder PRIVATE observatory_formats)
set_target_properties(without_recorder PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})

add_executable(writing_host writing_host.cc)
observatory_target(writing_host)
target_link_libraries(writing_host PRIVATE observatory::core)
set_target_properties(writing_host PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})

observatory_script_tests(Linking linking_test $<TARGET_FILE:without_recorder> $<TARGET_FILE:writing_host> E2E)
