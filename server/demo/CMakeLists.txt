add_executable(observatory-demo main.cc lexer.cc options.cc outliner.cc parser.cc)
observatory_target(observatory-demo)
target_link_libraries(observatory-demo PRIVATE observatory::server $<TARGET_NAME_IF_EXISTS:observatory_heap>)
# Inlined functions, files and lines come from debug information.
target_compile_options(observatory-demo PRIVATE $<$<CONFIG:Release>:-g>)
set_target_properties(observatory-demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
