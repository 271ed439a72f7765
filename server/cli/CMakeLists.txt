if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 2.1 QUIET)
  if(NOT CLI11_FOUND)
    message(FATAL_ERROR "The observatory command needs CLI11. Install it (Debian and Ubuntu: libcli11-dev), add its "
      "prefix to CMAKE_PREFIX_PATH, or leave the command out with -DOBSERVATORY_BUILD_COMMAND=OFF.")
  endif()
endif()
if(NOT TARGET CURL::libcurl)
  find_package(CURL QUIET)
  if(NOT CURL_FOUND)
    message(FATAL_ERROR "The observatory command needs libcurl. Install it (Debian and Ubuntu: libcurl4-openssl-dev), "
      "add its prefix to CMAKE_PREFIX_PATH, or leave the command out with -DOBSERVATORY_BUILD_COMMAND=OFF.")
  endif()
endif()

# The command records nothing, so of the core it has only the layers that link without the recorder.
set(core ${PROJECT_SOURCE_DIR}/lib)
file(GLOB sources CONFIGURE_DEPENDS ${core}/src/base/*.cc ${core}/src/platform/*.cc ${core}/src/model/*.cc
  ${core}/src/format/*.cc)
add_library(observatory_formats STATIC ${sources})
observatory_target(observatory_formats)
target_compile_options(observatory_formats PUBLIC -fno-finite-math-only)
target_include_directories(observatory_formats PUBLIC ${core}/include ${core}/src)
target_include_directories(observatory_formats SYSTEM PRIVATE ${OBSERVATORY_UTFCPP_INCLUDE_DIR})
target_link_libraries(observatory_formats PUBLIC Threads::Threads PRIVATE nlohmann_json::nlohmann_json)

# It takes the server's objects and dependencies, since linking observatory::server would bring the core along.
get_target_property(server_libraries observatory_server LINK_LIBRARIES)
list(REMOVE_ITEM server_libraries observatory::core)
get_target_property(server_definitions observatory_server COMPILE_DEFINITIONS)
get_target_property(server_folders observatory_server INCLUDE_DIRECTORIES)
list(FILTER server_folders EXCLUDE REGEX "/(server/include>|server/src|lib/src)$")

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
add_library(observatory_verbs STATIC ${sources} $<TARGET_OBJECTS:observatory_server>)
add_dependencies(observatory_verbs observatory_server)
observatory_target(observatory_verbs)
target_compile_definitions(observatory_verbs PUBLIC ${server_definitions})
target_include_directories(observatory_verbs PUBLIC . ../include ../src)
target_include_directories(observatory_verbs SYSTEM PRIVATE ${server_folders})
target_link_libraries(observatory_verbs PUBLIC observatory_formats PRIVATE ${server_libraries} CURL::libcurl)

add_executable(observatory_command main.cc)
observatory_target(observatory_command)
target_link_libraries(observatory_command PRIVATE observatory_verbs CLI11::CLI11)
set_target_properties(observatory_command PROPERTIES OUTPUT_NAME observatory
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
