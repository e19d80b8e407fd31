# Shared by the project's scripts, which set $root to the checkout first.

# One folder outside the checkout holds every build, because the inference library is slow to compile.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/askdf-build}"

fail() {
    echo "askdf: $1" >&2
    exit 2
}

has() {
    command -v "$1" >/dev/null 2>&1
}
