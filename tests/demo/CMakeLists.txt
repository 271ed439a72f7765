if(TARGET observatory-demo)
  observatory_script_tests(Demo demo_test $<TARGET_FILE:observatory-demo>
    $<BOOL:${OBSERVATORY_HAS_DL_FIND_OBJECT}>)
endif()
