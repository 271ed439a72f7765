set(page_folder ${PROJECT_SOURCE_DIR}/web/src)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page_folder}/*)
add_custom_command(OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} -DOUTPUT=${page_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${page_files} cmake/embed.cmake
  COMMENT "Embedding the page"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
# The preloaded library takes every object but these.
set_source_files_properties(src/http/httplib_adapter.cc src/platform/httplib_conflict.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(observatory_server ${sources} ${page_source})
add_library(observatory::server ALIAS observatory_server)
observatory_target(observatory_server)
target_compile_definitions(observatory_server PRIVATE OBSERVATORY_VERSION="${PROJECT_VERSION}")
target_include_directories(observatory_server PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src ${PROJECT_SOURCE_DIR}/lib/src)
target_link_libraries(observatory_server PUBLIC observatory::core)

# For a host that includes <observatory/prometheus.h>.
add_library(observatory_prometheus INTERFACE)
add_library(observatory::prometheus ALIAS observatory_prometheus)
set_target_properties(observatory_prometheus PROPERTIES EXPORT_NAME prometheus)
target_link_libraries(observatory_prometheus INTERFACE observatory::server)
include(cmake/dependencies.cmake)

if(OBSERVATORY_BUILD_COMMAND)
  add_subdirectory(cli)
  add_subdirectory(preload)
endif()
if(OBSERVATORY_BUILD_DEMO AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/demo/CMakeLists.txt)
  add_subdirectory(demo)
endif()
