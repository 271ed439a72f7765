# A user's project, which the tests copy out of the checkout. With GIT_URL it fetches Observatory, else it finds it.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
enable_testing()

set(CMAKE_CXX_STANDARD 17)
add_compile_options(-fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)

function(describe_settings result)
  get_directory_property(options COMPILE_OPTIONS)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  set(${result} "${options} ${definitions} ${CMAKE_CXX_FLAGS} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_STANDARD} \
${CMAKE_POSITION_INDEPENDENT_CODE} ${CMAKE_CXX_VISIBILITY_PRESET} ${BUILD_SHARED_LIBS}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(observatory GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(observatory)
else()
  find_package(observatory 0.1 REQUIRED COMPONENTS core ${COMPONENTS})
endif()
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "Observatory changed its parent's settings from '${before}' to '${after}'")
endif()

add_executable(consumer main.cc)
# CMake would treat an imported target's headers as the system's, and silence their warnings.
set_target_properties(consumer PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
if(TARGET observatory::server)
  target_link_libraries(consumer PRIVATE observatory::server)
  target_compile_definitions(consumer PRIVATE WITH_SERVER)
else()
  target_link_libraries(consumer PRIVATE observatory::core)
endif()
