# A project with its own cpp-httplib and prometheus-cpp, in the prefixes HTTPLIB and PROMETHEUS. With SOURCE, Observatory
# is a subproject, else a package. COPIES_AS says whether the project has them as `targets` or as `folders`.
cmake_minimum_required(VERSION 3.21)
project(own_copies_host LANGUAGES CXX)

if(SOURCE)
  add_subdirectory(${SOURCE} observatory)
else()
  find_package(observatory REQUIRED)
endif()

add_executable(host main.cc)
target_link_libraries(host PRIVATE observatory::server)
if(COPIES_AS STREQUAL targets)
  add_library(httplib::httplib INTERFACE IMPORTED)
  target_include_directories(httplib::httplib INTERFACE ${HTTPLIB}/include)
  add_library(prometheus-cpp::core SHARED IMPORTED)
  set_target_properties(prometheus-cpp::core PROPERTIES
    IMPORTED_LOCATION ${PROMETHEUS}/lib/libprometheus-cpp-core.so INTERFACE_INCLUDE_DIRECTORIES ${PROMETHEUS}/include)
  target_link_libraries(host PRIVATE httplib::httplib observatory::prometheus)
else()
  target_include_directories(host SYSTEM PRIVATE ${HTTPLIB}/include ${PROMETHEUS}/include)
  target_link_libraries(host PRIVATE ${PROMETHEUS}/lib/libprometheus-cpp-core.so)
endif()
