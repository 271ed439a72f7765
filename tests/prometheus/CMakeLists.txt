if(NOT TARGET observatory::server OR NOT OBSERVATORY_ENABLED)
  return()
endif()

find_library(OBSERVATORY_PROMETHEUS_PULL_LIBRARY prometheus-cpp-pull REQUIRED)
find_library(OBSERVATORY_PROMETHEUS_PUSH_LIBRARY prometheus-cpp-push REQUIRED)
find_package(CURL REQUIRED)

observatory_gtest(prometheus_test
  SOURCES host_registry_test.cc long_run_test.cc metrics_test.cc overflow_test.cc phases_test.cc process_test.cc
  LIBRARIES observatory::prometheus)

# tests/pprof runs this host too.
add_executable(export_host host.cc)
target_link_libraries(export_host PRIVATE $<TARGET_NAME_IF_EXISTS:observatory_heap>
  ${OBSERVATORY_PROMETHEUS_PULL_LIBRARY} ${OBSERVATORY_PROMETHEUS_PUSH_LIBRARY} CURL::libcurl)
add_executable(push-example ${PROJECT_SOURCE_DIR}/server/examples/push.cc reserved_labels.cc)
target_link_libraries(push-example PRIVATE CURL::libcurl)
foreach(program export_host push-example)
  observatory_target(${program})
  target_link_libraries(${program} PRIVATE observatory::prometheus)
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})
endforeach()

observatory_script_tests(Pushgateway push_test $<TARGET_FILE:export_host> $<TARGET_FILE:push-example> E2E)
if(TARGET observatory-demo)
  observatory_script_tests(Prometheus scrape_test $<TARGET_FILE:export_host> $<TARGET_FILE:observatory-demo> E2E)
endif()
