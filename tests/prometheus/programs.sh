# shellcheck shell=bash
# Starts hosts and Prometheus's programs on loopback, in the scratch folder.
# shellcheck source=tests/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../checks.sh"
unset OBSERVATORY_ADDR OBSERVATORY_TOKEN OBSERVATORY_CLOCK
export no_proxy='*'
cd "$scratch" || exit

fetch() { curl -fsS --max-time 30 "$@"; }

address_in() { grep -E 'Serving|Listening on' "$1" | grep -Eom1 '127\.0\.0\.1:[1-9][0-9]*'; }
serves_or_died() { address_in "$1" || ! kill -0 "$pid"; }

# start COMMAND...: sets $pid and $address once it serves.
# shellcheck disable=SC2034
start() {
  local log
  log=$(mktemp -p .)
  "$@" >"$log" 2>&1 &
  pid=$!
  await serves_or_died "$log"
  address=$(address_in "$log") || fail "'$*' ended: $(<"$log")"
}

# expect_clean_scrape ADDRESS: leaves the body in ./scraped.
expect_clean_scrape() {
  fetch "http://$1/metrics" >scraped
  expect_status 0 promtool check metrics <scraped
  expect_equal "$stdout$stderr" ""
}
