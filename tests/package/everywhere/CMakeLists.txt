# A project that builds on any system, in standard C99 and C++17. With SOURCE it adds Observatory, else it finds it.
cmake_minimum_required(VERSION 3.21)
project(everywhere LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Wundef -Werror)

if(SOURCE)
  add_subdirectory(${SOURCE} observatory)
else()
  find_package(observatory 0.1 REQUIRED COMPONENTS core server profiler)
endif()

add_executable(game main.cc)
target_link_libraries(game PRIVATE observatory::server observatory::profiler ${MORE_TARGETS})
add_executable(database ../../c/database.c)
target_link_libraries(database PRIVATE observatory::core)
