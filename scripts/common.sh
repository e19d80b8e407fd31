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
        touch "$root"/server/*/src/lib.rs
        echo "$root" >"$CARGO_TARGET_DIR/checkout"
    fi
}
