# shellcheck shell=bash
# For the checks that take packages from conda-forge. They are kept in build-conda/.
# shellcheck source=tests/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../checks.sh"
conda=$root/build-conda
unset OBSERVATORY_ADDR OBSERVATORY_TOKEN

# fetch NAME MICROMAMBA_ARGUMENTS...: makes the prefix $conda/NAME, unless it is there.
fetch() {
  [ ! -d "$conda/$1/conda-meta" ] || return 0
  command -v micromamba >/dev/null || fail "this check needs micromamba on PATH"
  quietly micromamba create --yes --prefix "$conda/$1" --channel conda-forge "${@:2}"
}

# build SOURCE FOLDER CMAKE_ARGUMENTS...: without optimization, which would take several times as long.
build() {
  quietly cmake -S "$1" -B "$2" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "${@:3}"
  quietly cmake --build "$2" -- -k 0
}
