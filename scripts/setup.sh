# shellcheck shell=bash
# Sourced by the other scripts. Moves to the repository's root, and offers functions that install
# what is missing. Tools go into one cache folder, which is safe to delete.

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
wasm() { PATH="$TOOLS/bin:$PATH" CARGO_TARGET_DIR="${BLEUPRINT_WASM_TARGET_DIR:-$PWD/target/wasm}" "$@"; }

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

# Installs the program $1 from its makers' archive at the address $2, in which {host} stands for
# this system's target, with the C library $3 on Linux. Fails if there is none that runs here.
install_released() {
    [[ -z ${BLEUPRINT_OFFLINE:-} ]] && has curl || return 1
    local host url folder status=0
    host=$(rustc --print host-tuple)
    url=${2/\{host\}/${host/%linux-gnu/linux-$3}}
    say "Downloading $url"
    folder=$(mktemp -d)
    mkdir -p "$TOOLS/bin"
    curl --fail --silent --show-error --location --connect-timeout 10 --max-time 300 "$url" |
        tar -xzf - -C "$folder" &&
        find "$folder" -type f -name "$1" -exec mv {} "$TOOLS/bin/$1" \; &&
        "$TOOLS/bin/$1" --version >/dev/null || status=1
    rm -rf "$folder"
    return $status
}

# Installs the standard library of a target, for the Rust that `wasm` runs.
need_target() {
    has cargo || die "please install Rust first: https://rustup.rs"
    [[ -d "$(wasm rustc --print target-libdir --target "$1")" ]] && return
    say "Installing Rust's $1 target"
    [[ ! -x $TOOLS/bin/rustc ]] && has rustup && rustup target add "$1" && return
    has micromamba || die "could not add the $1 target to this Rust, and found no micromamba to install another"
    say "Installing a Rust that has it from conda-forge"
    install_built "rust=$CONDA_RUST_VERSION" "rust-std-$1=$CONDA_RUST_VERSION"
}

# Each tool is built from source only if no built one can be had.
need_trunk() {
    need_target $WASM
    local releases=https://github.com/trunk-rs/trunk/releases/download
    [[ "$(wasm trunk --version 2>/dev/null)" == "trunk ${TRUNK_VERSION%.*}."* ]] ||
        { has micromamba && install_built "trunk=$TRUNK_VERSION" binaryen; } ||
        install_released trunk "$releases/v$TRUNK_VERSION/trunk-{host}.tar.gz" gnu ||
        install_crate "trunk@$TRUNK_VERSION" --locked

    # The program must be of exactly the library's version. Its parser reads tens of megabytes at
    # each build, and is worth optimising. Its default features serve only its test runner.
    local version
    version=$(locked_version wasm-bindgen)
    releases=https://github.com/wasm-bindgen/wasm-bindgen/releases/download
    [[ "$(wasm wasm-bindgen --version 2>/dev/null)" =~ ^"wasm-bindgen $version"( |$) ]] ||
        install_released wasm-bindgen "$releases/$version/wasm-bindgen-$version-{host}.tar.gz" musl ||
        install_crate "wasm-bindgen-cli@$version" --bin wasm-bindgen --no-default-features \
            --config=profile.dev.package.{walrus,wasmparser,wasm-encoder}.opt-level=1
}

# Prints a crate's version in Cargo.lock.
locked_version() { sed -n "/^name = \"$1\"\$/{n;s/[^0-9.]//g;p;}" Cargo.lock; }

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

# Sets FIREFOX to the browser's path, unless it is set, and installs its driver among the tools.
need_firefox() {
    wasm has geckodriver ||
        { has micromamba && install_built geckodriver; } ||
        install_crate geckodriver --locked
    local name
    for name in "${FIREFOX:-}" firefox-esr firefox /Applications/Firefox.app/Contents/MacOS/firefox; do
        FIREFOX=$(command -v "$name") && export FIREFOX && return
    done
    install_packages firefox-esr
    FIREFOX=$(command -v firefox-esr) && export FIREFOX
}
