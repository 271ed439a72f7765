# A user's project in C that samples its functions and its heap.
cmake_minimum_required(VERSION 3.21)
project(profiled LANGUAGES C)

find_package(observatory REQUIRED COMPONENTS profiler heap)
add_executable(profiled main.c)
target_link_libraries(profiled PRIVATE observatory::heap)
