if(NOT TARGET observatory_command OR NOT OBSERVATORY_INSTALL OR NOT OBSERVATORY_ENABLED)
  return()
endif()

add_executable(box_host box_host.cc)
observatory_target(box_host)
target_link_libraries(box_host PRIVATE observatory::core)

observatory_gtest(command_test SOURCES comparison_test.cc killed_test.cc sums_test.cc verdict_test.cc
  LIBRARIES observatory_verbs)
target_compile_definitions(command_test PRIVATE BOX_HOST="$<TARGET_FILE:box_host>")
add_dependencies(command_test box_host)

add_executable(command_host host.cc)
observatory_target(command_host)
target_link_libraries(command_host PRIVATE observatory::server)

set(arguments ${PROJECT_BINARY_DIR} $<TARGET_FILE:command_host>)
observatory_script_tests(CommandReport report_test ${arguments})
observatory_script_tests(CommandClient client_test ${arguments} E2E)
observatory_script_tests(CommandDiff diff_test ${arguments} E2E)
observatory_script_tests(CommandGate gate_test ${arguments} E2E)
observatory_script_tests(CommandRun run_test ${arguments} E2E)
observatory_script_tests(CommandView view_test ${arguments} E2E)
observatory_script_tests(BlackBox black_box_test ${PROJECT_BINARY_DIR} $<TARGET_FILE:box_host> E2E)
if(TARGET observatory-demo)
  observatory_script_tests(CommandFleet fleet_test ${arguments} $<TARGET_FILE:observatory-demo> E2E)
endif()
