# Prints each test that CTest did not run and that is not expected to skip, and exits with 1 if there is one.
#
#   awk -v step=asan -f skips.awk expected_skips.txt RESULTS_IN_JUNIT_XML

NR == FNR {
  if ($1 !~ /^#/ && NF > 2 && index("," $1 ",", "," step ",")) expected[$2]
  next
}

/^[ \t]*<testcase / {
  ++tests
  split($0, quoted, "\"")
  if ($0 ~ / status="(run|fail)"/ || quoted[2] in expected) next
  print quoted[2] " was skipped. Make it run, or list it with its reason in .ci/expected_skips.txt."
  failed = 1
}

END {
  if (!tests) print "CTest's results list no test."
  exit failed || !tests
}
