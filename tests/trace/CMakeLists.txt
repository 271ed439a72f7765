if(NOT TARGET observatory::server OR NOT OBSERVATORY_ENABLED)
  return()
endif()

add_executable(viewers_host host.cc)
observatory_target(viewers_host)
target_link_libraries(viewers_host PRIVATE observatory::server)
set_target_properties(viewers_host PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})

add_test(NAME Trace.viewers COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/viewers.e2e.mjs)
set_tests_properties(Trace.viewers PROPERTIES LABELS e2e TIMEOUT 600
  ENVIRONMENT TRACE_HOST=$<TARGET_FILE:viewers_host>)
