"""On x86-64 the native module is compiled for level v3, and would crash an older processor as it loads."""

import ctypes
import os
import sys

# Each feature's place in glibc's CPUID table: leaf, register and bit.
_FEATURES = {
    "avx2": (1, 1, 5),
    "bmi1": (1, 1, 3),
    "bmi2": (1, 1, 8),
    "f16c": (0, 2, 29),
    "fma": (0, 2, 12),
    "movbe": (0, 2, 22),
}


def require_vector_instructions() -> None:
    if os.uname().machine == "x86_64" and (missing := _missing()):
        raise ImportError(
            f"This processor lacks {', '.join(missing).upper()}, which askdf needs (x86-64-v3); use a newer "
            "machine or, in a virtual machine, choose the host's processor type."
        )


def _missing() -> list[str]:
    libc = ctypes.CDLL(None)
    if sys.platform == "darwin":
        present, size = ctypes.c_int(0), ctypes.c_size_t(4)
        libc.sysctlbyname(b"hw.optional.avx2_0", ctypes.byref(present), ctypes.byref(size), None, 0)
        return [] if present.value else ["avx2"]
    # glibc 2.33 and later ask the processor itself, which is right under an emulator too.
    if table := getattr(libc, "__x86_get_cpuid_feature_leaf", None):
        # Four registers as the processor reports them, then the same four with only what is usable.
        table.restype = ctypes.POINTER(ctypes.c_uint * 8)
        places = _FEATURES.items()
        return [name for name, (leaf, word, bit) in places if not table(leaf)[0][4 + word] >> bit & 1]
    with open("/proc/cpuinfo") as lines:
        flags = next((line.split() for line in lines if line.startswith("flags")), list(_FEATURES))
    return [name for name in _FEATURES if name not in flags]


if __name__ == "__main__":
    try:
        require_vector_instructions()
    except ImportError as error:
        sys.exit(f"askdf: {error}")
