# shellcheck shell=bash
# Installs the command into the scratch folder, and puts it on PATH. Its tests' usage: SCRIPT CASE BUILD_FOLDER HOST
# shellcheck source=tests/prometheus/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/../prometheus/programs.sh"
# shellcheck disable=SC2034
host=$3
quietly cmake --install "$2" --component command --prefix "$scratch/prefix"
PATH=$scratch/prefix/bin:$PATH

# make_dump PID NAME=SELF_NS[*CALLS]...: prints a dump. CLOCK and LABEL set those.
make_dump() {
  jq -nc --argjson pid "$1" --arg clock "${CLOCK:-tsc}" --arg name "${LABEL:-}" '{
    format: "observatory", version: 1, process: {name: "tool", pid: $pid, started_unix_ms: 1000, "label": $name},
    clock: $clock, taken_unix_ms: 2000, elapsed_ns: 1000000000, resets: 0, phase_cost_ns: 0,
    phases: [$ARGS.positional[] | capture("^(?<name>[\\s\\S]*)=(?<ns>[0-9]+)([*](?<calls>[0-9]+))?$") | (.ns | tonumber) as $ns
      | {name, calls: (.calls // 1 | tonumber), open: 0, total_ns: $ns, self_ns: $ns, children: []}],
    metrics: [], threads: [], slowest: [], problems: []}' --args "${@:2}"
}

# profiled: gives a dump on standard input a split and functions. In each phase a half is blocked, and `hot` has a quarter.
profiled() {
  jq -c 'def tree($ns): [{name: "run", file: "a.cc", line: 1, cpu_ns: $ns, children: [{name: "hot", file: "a.cc", line: 7, cpu_ns: $ns, children: []}]}];
    .cpu_profiled_ns = .elapsed_ns | .functions_profiled_ns = .elapsed_ns | .outside_ns = 50 | .outside_functions = tree(10)
    | .phases[] |= (.blocked_ns = .self_ns / 2 | .functions = tree(.self_ns / 4))'
}

# expect_refusal EXTENDED_REGEX ARGUMENT...: one line on stderr, nothing else, and exit status 2.
expect_refusal() {
  expect_status 2 observatory "${@:2}"
  expect_match "$stderr" "^observatory: $1"
  expect_equal "$stdout$(wc -l <<<"$stderr")" 1
}

# start_stand_in: a server whose answers stand_in.py lists. Sets $address.
start_stand_in() { start python3 "$root/tests/cli/stand_in.py"; }
