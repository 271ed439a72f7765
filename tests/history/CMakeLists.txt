if(NOT TARGET observatory::server OR NOT OBSERVATORY_ENABLED)
  return()
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json REQUIRED)
endif()

# A shared library hides the history's symbols, so they are compiled again for these programs.
if(BUILD_SHARED_LIBS)
  file(GLOB history_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/server/src/history/*.cc)
endif()

observatory_gtest(history_test SOURCES history_test.cc ${history_sources}
  LIBRARIES observatory::server nlohmann_json::nlohmann_json)

add_executable(history_bench history_bench.cc ${history_sources})
observatory_target(history_bench)
target_link_libraries(history_bench PRIVATE observatory::server nlohmann_json::nlohmann_json)
set_target_properties(history_bench PROPERTIES EXCLUDE_FROM_ALL ${OBSERVATORY_SANITIZED})

foreach(program history_test history_bench)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/server/src ${PROJECT_SOURCE_DIR}/lib/src)
  target_include_directories(${program} SYSTEM PRIVATE ${OBSERVATORY_PROTOZERO_INCLUDE_DIR})
endforeach()
