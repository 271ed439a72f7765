if(OBSERVATORY_INSTALL)
  observatory_script_tests(Package package_test ${PROJECT_BINARY_DIR} E2E)
endif()

# The consumer's source, unchanged, with recording compiled out.
add_executable(compiled_out_host consumer/main.cc)
target_include_directories(compiled_out_host PRIVATE ${PROJECT_SOURCE_DIR}/lib/include)
target_compile_definitions(compiled_out_host PRIVATE OBSERVATORY_ENABLED=0)
target_compile_options(compiled_out_host PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
target_link_libraries(compiled_out_host PRIVATE $<TARGET_LINKER_FILE:observatory_core> Threads::Threads)
add_dependencies(compiled_out_host observatory_core)
add_test(NAME CompiledOut.RecordsNothingAndEvaluatesNoAmount COMMAND compiled_out_host)
set_tests_properties(CompiledOut.RecordsNothingAndEvaluatesNoAmount PROPERTIES
  PASS_REGULAR_EXPRESSION "^calls=0 jobs=0 evaluations=0\n$")
