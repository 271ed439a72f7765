# What the C++ compiler links by itself and the C compiler does not.
set(OBSERVATORY_CXX_RUNTIME ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
# Under -static or -static-libstdc++, CMake has the paths of archives.
list(TRANSFORM OBSERVATORY_CXX_RUNTIME REPLACE "^.*/lib([^/]+)\\.a$" "\\1")
list(FILTER OBSERVATORY_CXX_RUNTIME INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+(abi)?|m)$")
list(REMOVE_DUPLICATES OBSERVATORY_CXX_RUNTIME)

# The settings of every target that this project compiles. None of them reaches a consumer.
function(observatory_target target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # These follow a parent project's flags, and so win over its -fno-exceptions or -Werror.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -fexceptions
    $<IF:$<BOOL:${OBSERVATORY_WERROR}>,-Werror,-Wno-error>)
  if(NOT OBSERVATORY_ENABLED)
    target_compile_definitions(${target} PRIVATE OBS_DETAIL_BUILDING_RECORDER)
  endif()
endfunction()

# What observatory::core and observatory::server have in common.
function(observatory_library name)
  set(target observatory_${name})
  # Inline code knows the layout of a thread's cells, so each minor version has its own ABI.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # A parent's -ffast-math would compile away the checks for NaN and infinity.
  target_compile_options(${target} PRIVATE -fno-finite-math-only)
  if(BUILD_SHARED_LIBS)
    # nodelete: thread exit and exit() call into the library, even after its last user has been unloaded.
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--version-script=${exports})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
  endif()
endfunction()
