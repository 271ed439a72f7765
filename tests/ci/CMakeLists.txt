observatory_script_tests(Ci ci_test E2E)
