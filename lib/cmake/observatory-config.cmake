# Gives observatory::core, and observatory::server if it was built. The components have the same two names.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/observatory-targets.cmake)

foreach(observatory_component IN LISTS observatory_FIND_COMPONENTS)
  if(TARGET observatory::${observatory_component})
    set(observatory_${observatory_component}_FOUND TRUE)
  elseif(observatory_FIND_REQUIRED_${observatory_component})
    set(observatory_FOUND FALSE)
    set(observatory_NOT_FOUND_MESSAGE "This Observatory has no component '${observatory_component}'. There are two: \
core, and server if it was built with OBSERVATORY_BUILD_SERVER.")
  endif()
endforeach()
unset(observatory_component)
