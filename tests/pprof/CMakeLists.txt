if(TARGET observatory::server AND OBSERVATORY_ENABLED)
  observatory_script_tests(ProfileViewers viewers_test $<TARGET_FILE:export_host>
    $<BOOL:${OBSERVATORY_HAS_DL_FIND_OBJECT}> E2E)
endif()
