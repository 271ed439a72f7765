# observatory::heap. It is always static: in the executable, its malloc() comes ahead of every library's.
add_library(observatory_heap STATIC wrappers.cc)
add_library(observatory::heap ALIAS observatory_heap)
observatory_target(observatory_heap)
set_target_properties(observatory_heap PROPERTIES EXPORT_NAME heap)
target_include_directories(observatory_heap PRIVATE ../src)
# The wrappers must be jumps in any build, and they run before a sanitizer has started.
target_compile_options(observatory_heap PRIVATE -O2 -fno-builtin -fno-sanitize=all -fno-lto -fsized-deallocation)
if(OBSERVATORY_HAS_DL_FIND_OBJECT)
  target_compile_definitions(observatory_heap PRIVATE OBSERVATORY_HAS_SAFE_UNWINDER)
endif()
target_link_libraries(observatory_heap PUBLIC observatory::profiler)
# Once malloc() is defined here, --as-needed would drop the library of the program's own allocator.
target_link_options(observatory_heap INTERFACE LINKER:--undefined=obs_detail_heap LINKER:--no-as-needed)
