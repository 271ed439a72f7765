if(NOT BUILD_SHARED_LIBS AND OBSERVATORY_ENABLED)
  observatory_script_tests(Plugins plugins_test E2E ${CMAKE_CXX_COMPILER} $<TARGET_FILE:observatory_core>)
endif()
