# shellcheck shell=bash
# Sourced by the other scripts. Each need_* function uses what the machine has, and installs the
# rest into .tools/: from conda-forge where micromamba exists, else with rustup and cargo.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

TOOLS="$PWD/.tools"
TARGET="${CARGO_TARGET_DIR:-$PWD/target}"
export TARGET
export PATH="$TOOLS/rust/bin:$TOOLS/cargo/bin:$PATH"

MIN_RUST=1.95.0
CONDA_RUST=1.96.0
TRUNK=0.21.14
LLAMA_CPP=9222
# That of RHEL 8 and its kin, which many clusters still run.
export OLDEST_GLIBC=2.28
WASM_TARGET=wasm32-unknown-unknown

say() { printf '\n==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 2; }
has() { command -v "$1" >/dev/null; }

# conda_install FOLDER PACKAGE...
conda_install() {
    say "Installing ${*:2}"
    micromamba create --yes --quiet --override-channels -c conda-forge -p "$TOOLS/$1" "${@:2}" >&2
    hash -r
}

apt_install() {
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    has apt-get || die "install $*, then run this again"
    say "Installing $*"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
        --no-install-recommends "$@" >&2
}

cargo_install() {
    say "Building $1"
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --root "$TOOLS/cargo" "$@"
    hash -r
}

new_venv() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$1"
}

has_rust() {
    has cargo && rustc --version >/dev/null 2>&1 &&
        printf '%s\n' "$MIN_RUST" "$(rustc --version | cut -d' ' -f2)" | sort --check=quiet -V &&
        [ -d "$(rustc --print target-libdir --target "$WASM_TARGET")" ]
}

need_build_tools() {
    has cc || apt_install build-essential
    if ! { has_rust && has trunk && has wasm-opt; } && has micromamba; then
        # Cargo installs wasm-opt 116. With the nearest older version, the checks find what that
        # one cannot read. conda-forge has none so old for other machines.
        local binaryen=binaryen
        [ "$(uname -sm)" != "Linux x86_64" ] || binaryen='binaryen=115'
        conda_install rust "rust=$CONDA_RUST" "rust-std-$WASM_TARGET=$CONDA_RUST" "trunk=$TRUNK" "$binaryen"
    fi
    if ! has_rust; then
        has rustup || die "install Rust with rustup, or install micromamba, then run this again"
        rustup target add "$WASM_TARGET"
        has_rust || die "Rust $MIN_RUST or later is needed: run rustup update"
    fi
    has trunk || cargo_install trunk --version "$TRUNK" --locked
    has wasm-opt || cargo_install wasm-opt

    # The tool must have exactly the version of the crate.
    local bindgen
    bindgen=$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' app/Cargo.toml)
    if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $bindgen" ]; then
        cargo_install wasm-bindgen-cli --version "$bindgen" --no-default-features --bin wasm-bindgen
    fi
}

need_browser() {
    has chromedriver || apt_install chromium chromium-driver fonts-liberation
}

# The tests' accessibility checker, and the linter and type checker of the pages' scripts.
need_node_tools() {
    local packages=(axe-core@4.14.1 eslint@10.17.0 @eslint/js@10.0.1 globals@17.15.1 typescript@7.1.2)
    local installed="$TOOLS/node/packages.txt"
    if [ "$(cat "$installed" 2>/dev/null)" != "${packages[*]}" ]; then
        has npm || apt_install npm
        say "Installing ${packages[*]}"
        npm install --silent --no-package-lock --ignore-scripts --prefix "$TOOLS/node" "${packages[@]}"
        echo "${packages[*]}" >"$installed"
    fi
}

need_python() {
    local installed="$TOOLS/python/requirements.txt"
    if ! cmp -s tests/requirements.txt "$installed"; then
        say "Installing the tests' Python packages"
        new_venv "$TOOLS/python"
        "$TOOLS/python/bin/pip" install --quiet -r tests/requirements.txt
        cp tests/requirements.txt "$installed"
    fi
}

need_llama_cpp() {
    # Last, so that the libraries and programs that come with it shadow nothing.
    export PATH="$PATH:$TOOLS/llama/bin"
    if ! has llama-server; then
        has micromamba || die "install llama.cpp's llama-server, or micromamba, then run this again"
        conda_install llama "llama.cpp=$LLAMA_CPP=cpu*"
    fi
    need_gguf
}

need_gguf() {
    if [ ! -f "$TOOLS/smollm2.gguf" ]; then
        need_python
        say "Downloading and converting SmolLM2-135M-Instruct (270 MB)"
        "$TOOLS/python/bin/python" tests/make_gguf.py "$TOOLS/smollm2.gguf"
    fi
}

need_actionlint() {
    export PATH="$PATH:$TOOLS/actionlint/bin"
    if ! has actionlint; then
        has micromamba || die "install actionlint, or micromamba, then run this again"
        conda_install actionlint actionlint
    fi
}

# Zig links against an older glibc than this machine's.
need_packaging_tools() {
    local packages=(cargo-zigbuild==0.24.1 ziglang==0.15.2 wheel==0.48.0)
    local installed="$TOOLS/packaging/packages.txt"
    if [ "$(cat "$installed" 2>/dev/null)" != "${packages[*]}" ]; then
        say "Installing ${packages[*]}"
        new_venv "$TOOLS/packaging"
        "$TOOLS/packaging/bin/pip" install --quiet "${packages[@]}"
        echo "${packages[*]}" >"$installed"
    fi
    export PATH="$TOOLS/packaging/bin:$PATH"
}

need_firefox() {
    export PATH="$PATH:$TOOLS/geckodriver/bin"
    has firefox || has firefox-esr || apt_install firefox-esr
    if ! has geckodriver; then
        if has micromamba; then conda_install geckodriver geckodriver; else cargo_install geckodriver; fi
    fi
}

build_dashboard() {
    need_build_tools
    say "Building the dashboard"
    # Panic messages name source files, and a published site must not show the builder's home.
    CARGO_ENCODED_RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src=" \
        trunk build --release --locked
}

build_release() {
    build_dashboard
    say "Building servescope"
    cargo build --release --locked -p servescope
    export SERVESCOPE="$TARGET/release/servescope"
}
