# Programs for tests/package/matrix to build with a compiler for musl.
cmake_minimum_required(VERSION 3.21)
project(musl LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
# Zig would ask for larger stacks than Alpine's compilers do.
add_link_options(-static LINKER:-z,stack-size=131072)
set(OBSERVATORY_WERROR ON CACHE BOOL "")
set(OBSERVATORY_BUILD_DEMO ON CACHE BOOL "")
add_subdirectory(../../.. observatory)

add_executable(service service.c)
target_link_libraries(service PRIVATE observatory::server)
add_executable(consumer ../consumer/main.cc)
target_link_libraries(consumer PRIVATE observatory::server)
target_compile_definitions(consumer PRIVATE WITH_SERVER)
