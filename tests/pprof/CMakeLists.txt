if(TARGET observatory::server AND OBSERVATORY_ENABLED)
  observatory_script_tests(ProfileViewers viewers_test $<TARGET_FILE:export_host>
    $<TARGET_EXISTS:observatory_unwinder> E2E)
endif()
