# A user's project in C alone. With SOURCE it builds Observatory too, else it finds it.
cmake_minimum_required(VERSION 3.21)
project(service LANGUAGES C)

if(SOURCE)
  add_subdirectory(${SOURCE} observatory)
else()
  find_package(observatory REQUIRED)
endif()

add_executable(batch batch.c)
target_link_libraries(batch PRIVATE observatory::core)
if(TARGET observatory::server)
  add_executable(service service.c)
  target_link_libraries(service PRIVATE observatory::server)
endif()
