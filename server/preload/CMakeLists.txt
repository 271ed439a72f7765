# The library that `observatory run --all` preloads. It has its own C++ runtime and no cpp-httplib, so that a program's
# copies of those are left alone.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ OBSERVATORY_HAS_STATIC_RUNTIME)
if(NOT (TARGET observatory_heap AND OBSERVATORY_HAS_DL_FIND_OBJECT AND OBSERVATORY_HAS_STATIC_RUNTIME AND
        OBSERVATORY_ENABLED))
  message(STATUS "Left out: run --all, which needs observatory::profiler, glibc 2.35 and a static C++ library.")
  return()
endif()

set(wrappers ${PROJECT_SOURCE_DIR}/lib/heap/wrappers.cc)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(observatory_preload MODULE ${sources} ${wrappers} $<TARGET_OBJECTS:observatory_core>
  $<TARGET_OBJECTS:observatory_profiler> "$<FILTER:$<TARGET_OBJECTS:observatory_server>,EXCLUDE,/httplib_[a-z]*.cc>")
add_dependencies(observatory_preload observatory_profiler observatory_server)
add_dependencies(observatory_command observatory_preload)
observatory_target(observatory_preload)
get_target_property(options observatory_heap COMPILE_OPTIONS)
set_source_files_properties(${wrappers} PROPERTIES COMPILE_OPTIONS "${options};-Wno-unused" SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "OBSERVATORY_HAS_SAFE_UNWINDER;OBSERVATORY_LEAVES_OPERATORS")
# A new thread jumps to the program's function, so that none of ours is in its stacks.
set_source_files_properties(wrappers.cc PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(observatory_preload PRIVATE $<TARGET_PROPERTY:observatory_core,COMPILE_DEFINITIONS>)
target_include_directories(observatory_preload PRIVATE ../include ../src ${PROJECT_SOURCE_DIR}/lib/include
  ${PROJECT_SOURCE_DIR}/lib/src)

get_target_property(libraries observatory_profiler LINK_LIBRARIES)
list(REMOVE_ITEM libraries observatory::core)
find_package(ZLIB QUIET)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(observatory_preload PRIVATE ${libraries} ZLIB::ZLIB Threads::Threads)
target_link_options(observatory_preload PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--no-undefined,--version-script=${exports})

# The command finds it by the same relative path in the build and in any prefix.
include(GNUInstallDirs)
file(RELATIVE_PATH folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/observatory)
set_target_properties(observatory_preload PROPERTIES LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${folder})
target_compile_definitions(observatory_command PRIVATE OBSERVATORY_PRELOAD="${folder}/libobservatory_preload.so")
