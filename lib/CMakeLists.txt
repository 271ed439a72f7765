if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.4 QUIET)
  if(NOT nlohmann_json_FOUND)
    message(FATAL_ERROR "Observatory needs nlohmann_json. Install it (Debian and Ubuntu: nlohmann-json3-dev), or add "
      "its prefix to CMAKE_PREFIX_PATH.")
  endif()
endif()

find_path(OBSERVATORY_UTFCPP_INCLUDE_DIR utf8/unchecked.h PATH_SUFFIXES utf8cpp)
mark_as_advanced(OBSERVATORY_UTFCPP_INCLUDE_DIR)
if(NOT OBSERVATORY_UTFCPP_INCLUDE_DIR)
  message(FATAL_ERROR "Observatory needs utfcpp. Install it (Debian and Ubuntu: libutfcpp-dev), or add its prefix to "
    "CMAKE_PREFIX_PATH.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
include(cmake/code_size.cmake)
add_library(observatory_core ${sources})
add_library(observatory::core ALIAS observatory_core)
observatory_target(observatory_core)
target_compile_options(observatory_core PRIVATE ${for_size})
# A folder that has only C enabled cannot be asked for a feature of C++.
target_compile_features(observatory_core PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
target_compile_definitions(observatory_core PUBLIC OBSERVATORY_ENABLED=$<BOOL:${OBSERVATORY_ENABLED}>)
if(BUILD_SHARED_LIBS)
  target_compile_definitions(observatory_core PUBLIC OBSERVATORY_SHARED)
else()
  target_compile_definitions(observatory_core PRIVATE OBS_DETAIL_BUILDING_STATIC)
  # Thread exit and exit() call into the library, so a plugin that has it inside must stay loaded.
  target_link_options(observatory_core INTERFACE LINKER:-z,nodelete)
  # Without its index of unwind tables, a static program could not tell a signal handler.
  target_link_options(observatory_core INTERFACE LINKER:--eh-frame-hdr)
  foreach(library IN LISTS OBSERVATORY_CXX_RUNTIME)
    target_link_libraries(observatory_core INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
  endforeach()
endif()
target_include_directories(observatory_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_include_directories(observatory_core SYSTEM PRIVATE ${OBSERVATORY_UTFCPP_INCLUDE_DIR})
target_link_libraries(observatory_core PUBLIC Threads::Threads PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
