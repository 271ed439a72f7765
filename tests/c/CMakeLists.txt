if(OBSERVATORY_INSTALL AND OBSERVATORY_ENABLED AND TARGET observatory::server)
  observatory_script_tests(C c_test ${PROJECT_BINARY_DIR} E2E)
endif()
