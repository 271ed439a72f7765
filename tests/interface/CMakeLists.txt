observatory_script_tests(Interface interface_test E2E)
if(OBSERVATORY_ENABLED)
  observatory_script_tests(Program program_test $<TARGET_FILE:observatory_core> E2E)
endif()
