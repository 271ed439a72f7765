# Sums up the logs of the failed steps, each named after its step, in about as many lines as the end of a CI log shows.
# The output of each failed test, or of a step that failed otherwise, comes first, and the names last.
#
#   awk -v room=20 -f failures.awk tests asan

FNR == 1 {
  step = FILENAME
  sub(/.*\//, "", step)
  steps[++step_count] = step
  part = step
}

/^ *[0-9]+\/[0-9]+ Test +#[0-9]+: / {
  part = step
  if ($0 ~ / Passed +[0-9.]+ sec$|\*\*\*Skipped|Not Run \(Disabled\)/) next
  part = step ": " $4
  parts[++part_count] = part
  failed[step] = failed[step] " " $4
  outcome[part] = substr($0, index($0, " " $4 " ") + length($4) + 2)
  gsub(/^[.* ]+| +[0-9.]+ sec$/, "", outcome[part])
  next
}

/^ +Start +[0-9]+: |^[0-9]+% tests passed/ { part = step; next }

# What CTest, Ninja, GoogleTest and Node's runner print around the cause.
/^[ \t]*$|^== |^\[[0-9]+\/[0-9]+\] |^\[[-= ]*(RUN|OK|PASSED|FAILED)?[-= ]*\] |^Running main|^Note: Google|FAILED TESTS?$/ { next }
/^ *(---|\.\.\.|(duration_ms|type|location|failureType): .*|error: \|-|ok [0-9]+ .*|1\.\.[0-9]+|# .*)$/ { next }

{
  lines[part, ++count[part]] = substr($0, 1, 240)
  if (!(part in cause) && $0 ~ /: Failure$|^FAILED: line|^ *not ok |^SUMMARY: | error: |was skipped\. /) cause[part] = count[part]
}

END {
  for (i = 1; i <= step_count; ++i) if (!(steps[i] in failed)) parts[++part_count] = steps[i]
  room -= step_count
  shown = part_count < int(room / 3) ? part_count : int(room / 3)
  for (i = 1; i <= shown; ++i) {
    part = parts[i]
    most = int(room / shown) - 1
    first = count[part] - most + 1
    if (part in cause && cause[part] < first) first = cause[part]
    print "-- " part (part in outcome ? " (" outcome[part] ")" : "")
    for (j = first < 1 ? 1 : first; j < first + most && j <= count[part]; ++j) print "   " lines[part, j]
  }
  for (i = 1; i <= step_count; ++i) if (steps[i] in failed) print "Failed in " steps[i] ":" substr(failed[steps[i]], 1, 1000)
}
