# shellcheck shell=bash
# Sourced by the other scripts. Moves to the repository's root, and offers functions that install
# what is missing. Tools and the wasm build go into one cache folder, which is safe to delete.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/bleuprint"
TOOLS="$CACHE/tools"
WASM=wasm32-unknown-unknown
TRUNK_VERSION=0.21.14
CONDA_RUST_VERSION=1.96.0
# trunk accepts only "true" or "false" here, where the convention is any value.
if [[ -n "${NO_COLOR:-}" ]]; then export NO_COLOR=true; fi

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

# Runs a command with the tools for the wasm build. They may include a second Rust, so they stay
# off the PATH of native builds.
wasm() { PATH="$TOOLS/bin:$PATH" CARGO_TARGET_DIR="$CACHE/target-wasm" "$@"; }

# Installs Debian packages, or says what to install on other systems.
install_packages() {
    has apt-get || die "please install this with your package manager, and try again: $*"
    say "Installing $*"
    local as_root=(env)
    [[ $EUID == 0 ]] || as_root=(sudo env)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

# Builds a program from crates.io, unoptimised, which takes a fraction of the time.
install_crate() {
    say "Installing $1"
    wasm env -u CARGO_TARGET_DIR cargo install --force --root "$TOOLS" --debug \
        --config profile.dev.debug=false --config profile.dev.debug-assertions=false "$@"
}

# Installs programs that conda-forge has already built.
install_built() {
    local verb=create
    [[ ! -d $TOOLS/conda-meta ]] || verb=install
    micromamba $verb --yes --quiet --prefix "$TOOLS" --channel conda-forge "$@"
}

need_wasm_target() {
    has cargo || die "please install Rust first: https://rustup.rs"
    [[ -d "$(wasm rustc --print target-libdir --target $WASM)" ]] && return
    say "Installing Rust's $WASM target"
    has rustup && rustup target add $WASM && return
    has micromamba || die "could not add the $WASM target to this Rust, and found no micromamba to install another"
    say "Installing a Rust that has it from conda-forge"
    install_built "rust=$CONDA_RUST_VERSION" "rust-std-$WASM=$CONDA_RUST_VERSION"
}

need_trunk() {
    need_wasm_target
    [[ "$(wasm trunk --version 2>/dev/null)" == "trunk ${TRUNK_VERSION%.*}."* ]] ||
        { has micromamba && install_built "trunk=$TRUNK_VERSION" binaryen; } ||
        install_crate "trunk@$TRUNK_VERSION" --locked

    # The program must be of exactly the library's version. Its parser reads tens of megabytes at
    # each build, and is worth optimising.
    local version
    version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/[^0-9.]//g;p;}' Cargo.lock)
    [[ "$(wasm wasm-bindgen --version 2>/dev/null)" == "wasm-bindgen $version" ]] ||
        install_crate "wasm-bindgen-cli@$version" --bin wasm-bindgen \
            --config=profile.dev.package.{walrus,wasmparser,wasm-encoder}.opt-level=1
}

# Prints index.html without the WebGPU engine, which takes longer to build than all the rest.
page_without_webgpu() { grep -v 'data-bin="engine-webgpu"' index.html; }

need_node_modules() {
    has npm || install_packages nodejs npm
    [[ "$(node --print 'parseInt(process.versions.node) >= 20')" == *true* ]] ||
        die "the browser tests need Node.js 20 or later, and this is $(node --version)"
    [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]] ||
        npm --prefix web ci --no-audit --no-fund
}

# Sets CHROMIUM to the browser's path, unless it is set.
need_chromium() {
    local name
    for name in "${CHROMIUM:-}" chromium chromium-browser google-chrome \
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
        CHROMIUM=$(command -v "$name") && export CHROMIUM && return
    done
    install_packages chromium
    CHROMIUM=$(command -v chromium) && export CHROMIUM
}
