# What the jobs share. Sourcing it also moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# One folder for all the packages, so that they share what they can.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
export CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "error: $*" >&2
    exit 1
}

# need COMMAND PACKAGE...: installs the Debian packages if the command is missing.
need() {
    command -v "$1" >/dev/null && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${@:2}"
}

# Switches to the toolchain that `rust-version` names, which also has the other targets' libraries.
use_oldest_rust() {
    local version prefix
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/leastsq-ci/rust-$version
    if [[ ! -e $prefix/complete ]]; then
        command -v micromamba >/dev/null || fail "micromamba is needed to install Rust $version"
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "rust=$version" \
            rust-std-aarch64-unknown-linux-gnu rust-std-wasm32-unknown-unknown
        touch "$prefix/complete"
    fi
    export PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=$CARGO_TARGET_DIR/rust-$version
    [[ $(rustc --version) == "rustc $version"* ]] || fail "rustc is not version $version"
}

# `cargo test`, which fails if a filter has come to match nothing.
test_some() {
    cargo test --locked "$@" | tee "$scratch/tests"
    ! grep -q '^running 0 tests' "$scratch/tests" || fail "no test matches: $*"
}
