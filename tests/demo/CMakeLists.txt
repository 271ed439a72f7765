if(TARGET observatory-demo)
  observatory_script_tests(Demo demo_test $<TARGET_FILE:observatory-demo> $<TARGET_EXISTS:observatory_unwinder>)
endif()
