if(NOT TARGET observatory::server OR NOT OBSERVATORY_ENABLED)
  return()
endif()
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
observatory_gtest(release_test SOURCES ${sources}
  LIBRARIES observatory::prometheus nlohmann_json::nlohmann_json)
target_compile_definitions(release_test PRIVATE RELEASE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
