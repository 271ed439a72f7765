# shellcheck shell=bash
# Sourced by the tests that are shell scripts. It stops at the first failure, and gives $root and a $scratch folder.
set -euo pipefail

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

clean_up() {
  local job
  for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
  wait
  rm -rf --one-file-system "$scratch"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
  [ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"
}

# expect_match TEXT EXTENDED_REGEX
expect_match() {
  grep -Eq -- "$2" <<<"$1" || fail "line ${BASH_LINENO[0]}: nothing matches '$2' in: $1"
}

# expect_status STATUS COMMAND...: leaves what the command printed in $stdout and $stderr.
# shellcheck disable=SC2034
expect_status() {
  local status=0
  stdout=$("${@:2}" 2>"$scratch/.stderr") || status=$?
  stderr=$(<"$scratch/.stderr")
  [ "$status" = "$1" ] || fail "line ${BASH_LINENO[0]}: '${*:2}' exited with $status, expected $1: $stdout $stderr"
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >"$scratch/.log" 2>&1 || fail "'$*': $(tail -n 60 "$scratch/.log")"
}

# await COMMAND...: repeats it until it succeeds, for a minute at most.
await() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    [ "$SECONDS" -lt "$deadline" ] || fail "line ${BASH_LINENO[0]}: timed out on '$*'"
    sleep 0.05
  done
}
