# What the scripts in ci/ share. Sourcing it moves to the top of the checkout.
# shellcheck shell=bash

script=$(readlink -f "$0")
cd "$(dirname "$script")/.." || exit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/oriel
ruff_prefix=$cache/ruff
PATH=$PATH:$ruff_prefix/bin
jobs=$(nproc)

die() {
    echo "ci/${script##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the script; $1 is the argument that led here.
usage() {
    sed -n '2,/^set /s/^# \?//p' "$script"
    [[ $1 == -h || $1 == --help ]] || die "unknown argument '$1'"
    exit 0
}

# configure DIRECTORY CMAKE-OPTION...
configure() {
    local generator='Unix Makefiles'
    if command -v ninja >/dev/null; then generator=Ninja; fi
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-$generator} cmake -S . -B "$@"
}

# compile DIRECTORY CMAKE-OPTION...
compile() { cmake --build "$1" --parallel "$jobs" "${@:2}"; }

# run_tests DIRECTORY CTEST-OPTION...
run_tests() { ctest --test-dir "$1" --output-on-failure --no-tests=error "${@:2}"; }
