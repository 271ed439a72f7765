find_package(nlohmann_json REQUIRED)

observatory_gtest(report_test
  SOURCES filter_test.cc golden_test.cc json_test.cc sample.cc text_test.cc ../zone/zone_test.cc
  LIBRARIES observatory::core nlohmann_json::nlohmann_json)
target_compile_definitions(report_test PRIVATE REPORT_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

foreach(host exit_host deep_host now_host lasting_host interrupted_host)
  add_executable(report_${host} ${host}.cc)
  observatory_target(report_${host})
  target_link_libraries(report_${host} PRIVATE observatory::core)
endforeach()
# The hardest link for a feature that the host never names. Sanitizers cannot link statically.
target_link_options(report_exit_host PRIVATE LINKER:--gc-sections)
if(NOT BUILD_SHARED_LIBS AND NOT OBSERVATORY_SANITIZED)
  target_link_options(report_exit_host PRIVATE -static)
endif()

observatory_script_tests(ExitReport exit_test $<TARGET_FILE:report_exit_host> $<TARGET_FILE:report_deep_host>
  $<TARGET_FILE:report_now_host>)
# LeakSanitizer cannot inspect a set-uid program.
set_tests_properties(ExitReport.SetUidProgramIgnoresTheEnvironment PROPERTIES LABELS e2e)
observatory_script_tests(LastingReport lasting_test $<TARGET_FILE:report_lasting_host>
  $<TARGET_FILE:report_interrupted_host> E2E)
