# Finds what observatory::server is built on, and sets server_includes, server_definitions and server_libraries.
# Libraries are named by file, so that the installed package needs no other project's CMake files.

function(observatory_server_needs found what package)
  if(NOT found)
    message(FATAL_ERROR "Observatory's server needs ${what}. Install it (Debian and Ubuntu: ${package}), add its "
      "prefix to CMAKE_PREFIX_PATH, or build the core alone with -DOBSERVATORY_BUILD_SERVER=OFF.")
  endif()
endfunction()

find_path(OBSERVATORY_HTTPLIB_INCLUDE_DIR httplib.h)
observatory_server_needs("${OBSERVATORY_HTTPLIB_INCLUDE_DIR}" cpp-httplib libcpp-httplib-dev)
set(server_includes ${OBSERVATORY_HTTPLIB_INCLUDE_DIR})
set(server_definitions "")
set(server_libraries "")

file(STRINGS ${OBSERVATORY_HTTPLIB_INCLUDE_DIR}/httplib.h httplib_header_only REGEX "^inline Server::Server\\(")
if(httplib_header_only)
  set(server_definitions OBSERVATORY_HTTPLIB_HEADER_ONLY)
else()
  # The layout of a compiled cpp-httplib's classes depends on the definitions that it was built with.
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(OBSERVATORY_HTTPLIB QUIET cpp-httplib)
  endif()
  if(OBSERVATORY_HTTPLIB_FOUND)
    set(server_definitions ${OBSERVATORY_HTTPLIB_CFLAGS_OTHER})
    list(FILTER server_definitions INCLUDE REGEX "^-D")
    list(TRANSFORM server_definitions REPLACE "^-D" "")
    list(APPEND server_includes ${OBSERVATORY_HTTPLIB_INCLUDE_DIRS})
    set(server_libraries ${OBSERVATORY_HTTPLIB_LINK_LIBRARIES})
  else()
    find_package(httplib CONFIG QUIET)
    observatory_server_needs("${httplib_FOUND}" "pkg-config, to learn how cpp-httplib was compiled" pkg-config)
    get_target_property(httplib_file httplib::httplib LOCATION)
    set(server_libraries $<BUILD_INTERFACE:httplib::httplib> $<INSTALL_INTERFACE:${httplib_file}>)
  endif()
endif()

# Debian's CMake files for prometheus-cpp ask for civetweb and curl, which its core does not use.
find_path(OBSERVATORY_PROMETHEUS_INCLUDE_DIR prometheus/text_serializer.h)
find_library(OBSERVATORY_PROMETHEUS_LIBRARY prometheus-cpp-core)
observatory_server_needs("${OBSERVATORY_PROMETHEUS_INCLUDE_DIR}" prometheus-cpp prometheus-cpp-dev)
observatory_server_needs("${OBSERVATORY_PROMETHEUS_LIBRARY}" prometheus-cpp prometheus-cpp-dev)

find_path(OBSERVATORY_PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp)
observatory_server_needs("${OBSERVATORY_PROTOZERO_INCLUDE_DIR}" protozero libprotozero-dev)

# The core has found it too, but an imported target is visible only in the folder that found it.
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json REQUIRED)
endif()

find_package(ZLIB QUIET)
observatory_server_needs("${ZLIB_FOUND}" zlib zlib1g-dev)

list(APPEND server_includes
  ${OBSERVATORY_PROMETHEUS_INCLUDE_DIR} ${OBSERVATORY_PROTOZERO_INCLUDE_DIR} ${ZLIB_INCLUDE_DIRS})
list(APPEND server_libraries ${OBSERVATORY_PROMETHEUS_LIBRARY} ${ZLIB_LIBRARIES})
mark_as_advanced(OBSERVATORY_HTTPLIB_INCLUDE_DIR OBSERVATORY_PROMETHEUS_INCLUDE_DIR OBSERVATORY_PROMETHEUS_LIBRARY
  OBSERVATORY_PROTOZERO_INCLUDE_DIR)
