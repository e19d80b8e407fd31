# Shared by the project's scripts, which set $root to the checkout first.

# One folder outside the checkout holds every build, because the inference library is slow to compile.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/askdf-build}"
export PATH="$PATH:$HOME/.cargo/bin"

# RUSTFLAGS replaces the flags in .cargo/config.toml instead of adding to them.
if [ -n "${RUSTFLAGS+set}" ] && [ "$(uname -m)" = x86_64 ] && [[ $RUSTFLAGS != *target-cpu* ]]; then
    export RUSTFLAGS="$RUSTFLAGS -C target-cpu=x86-64-v3"
fi

fail() {
    echo "askdf: $1" >&2
    exit 2
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# Cargo goes by file times, so it would take another checkout's newer build for this one's.
claim_build_folder() {
    mkdir -p "$CARGO_TARGET_DIR"
    if [ "$(cat "$CARGO_TARGET_DIR/checkout" 2>/dev/null)" != "$root" ]; then
        touch -c "$root"/server/*/src/lib.rs "$root"/server/*/build.rs
        echo "$root" >"$CARGO_TARGET_DIR/checkout"
    fi
}

# Names every missing prerequisite, and sets $python.
require_tools() {
    local needed found candidate missing=
    python=
    for candidate in ${PYTHON:+"$PYTHON"} python3 python3.{14,13,12,11,10} python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
            python=$candidate
            break
        fi
    done
    [ -n "$python" ] || missing+=" Python 3.10 or later is missing; get it from https://www.python.org/downloads."

    needed=$(sed -n 's/^rust-version = "1\.\(.*\)"/\1/p' "$root/Cargo.toml")
    if ! found=$(cargo --version 2>/dev/null | cut -d. -f2); then
        missing+=" Rust is missing; install it from https://rustup.rs."
    elif [ "$found" -lt "$needed" ]; then
        missing+=" Rust 1.$found is older than 1.$needed; run 'rustup update stable'."
    fi
    has cc || missing+=" A C compiler is missing; install build-essential, or on macOS run 'xcode-select --install'."
    [ -z "$missing" ] || fail "${missing# }"
}
