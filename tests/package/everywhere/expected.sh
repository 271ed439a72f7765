# shellcheck shell=bash

# expect_compiled_out FOLDER [RUNNER...]: of the programs built there. Leaves the game's dump in $dump.
expect_compiled_out() {
  local game why='Observatory works only on Linux, so it is compiled out of this program.'
  game=$("${@:2}" "$1/game${EXE:-}" | tr -d '\r')
  expect_equal "$(head -n 4 <<<"$game")" "zone=1 refused=1 serving=0 status=501"$'\n'"$why"$'\n'"$why"$'\n'"$why"
  dump=$(tail -n 1 <<<"$game")
  expect_equal "$(jq -r '.problems[0].message' <<<"$dump")" "$why"
  expect_equal "$("${@:2}" "$1/database${EXE:-}" - | tr -d '\r')" "described=0 removed=0 written=0"
}
