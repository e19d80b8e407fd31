"""The `askdf` command. Everything but the processor check is in the native module."""

import sys

from askdf._processor import require_vector_instructions


def main() -> int:
    try:
        require_vector_instructions()
        from askdf import _native
    except ImportError as error:
        print(f"askdf: {error}", file=sys.stderr)
        return 2
    return _native.main(sys.executable, sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
