# The installed package: libraries, headers, and files for find_package, pkg-config and CPack.
# Each file finds the others relative to itself, so the prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/observatory)
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_includes ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# The pc_ variables of the caller fill in the pkg-config file.
function(observatory_install name folder)
  install(TARGETS observatory_${name} EXPORT observatory INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/include/ TYPE INCLUDE)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/observatory.pc.in observatory-${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/observatory-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(pc_cflags "-DOBSERVATORY_ENABLED=0")
if(OBSERVATORY_ENABLED)
  set(pc_cflags "-DOBSERVATORY_ENABLED=1")
endif()
set(pc_libs -pthread)
observatory_install(core lib)

if(OBSERVATORY_BUILD_SERVER)
  set(pc_requires "observatory-core = ${PROJECT_VERSION}")
  set(pc_cflags "")
  set(pc_libs "")
  if(NOT BUILD_SHARED_LIBS)
    get_directory_property(pc_libs DIRECTORY server DEFINITION server_libraries)
    list(TRANSFORM pc_libs REPLACE "^\\$<INSTALL_INTERFACE:(.*)>$" "\\1")
    list(FILTER pc_libs INCLUDE REGEX "^[/-]")
    list(JOIN pc_libs " " pc_libs)
  endif()
  observatory_install(server server)
endif()

install(EXPORT observatory NAMESPACE observatory:: FILE observatory-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(observatory-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/observatory-config.cmake ${PROJECT_BINARY_DIR}/observatory-config-version.cmake
  DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME libobservatory-dev)
  set(CPACK_PACKAGE_CONTACT Observatory CACHE STRING "The Maintainer field of the .deb")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${BUILD_SHARED_LIBS})
  if(OBSERVATORY_BUILD_SERVER)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcpp-httplib-dev, prometheus-cpp-dev, zlib1g-dev")
  endif()
  include(CPack)
endif()
