if(OBSERVATORY_INSTALL)
  observatory_script_tests(Package package_test ${PROJECT_BINARY_DIR} E2E)
endif()
