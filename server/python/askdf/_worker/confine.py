"""Hands the server's policy to the kernel. The policy itself is in the `runner` crate's `sandbox` module."""

import contextlib
import ctypes
import importlib.util
import os
import resource
import signal
import struct
import sys
from typing import Any

LINUX = sys.platform == "linux"
PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2

libc = ctypes.CDLL(None, use_errno=True)


def python_folders() -> list[str]:
    """The standard library, the installed packages, askdf and the time zone database.

    Neither `sys.prefix` nor `sys.path` will do: both can hold the user's own project.
    """
    import zoneinfo

    folders = [os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__)), *zoneinfo.TZPATH]
    folders += [path for path in sys.path if os.path.basename(path) in ("site-packages", "lib-dynload")]
    for name in ("pandas", "numpy", "pyarrow", "dateutil", "pytz", "tzdata"):
        if spec := importlib.util.find_spec(name):
            folders += spec.submodule_search_locations or []
    return sorted({os.path.realpath(folder) for folder in folders})


class Confinement:
    """Without rules, as on a system that has no sandbox, only the resource limits apply."""

    def __init__(self) -> None:
        self.rules: dict[str, Any] = {}
        self.ruleset = -1
        self.filters: list[bytes] = []
        # Whatever the server inherited without close-on-exec has come along.
        for descriptor in map(int, os.listdir("/dev/fd")):
            if descriptor > 2:
                os.closerange(descriptor, descriptor + 1)
        self.statm = os.open("/proc/self/statm", os.O_RDONLY) if LINUX else None
        # When memory runs out, the kernel should pick a program rather than the editor.
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
        os.chdir("/")

    def enter_worker(self, rules: dict[str, Any], descriptors: list[int]) -> None:
        self.rules = rules
        if "landlock" in rules:
            (self.ruleset,) = descriptors
            self.filters = [b"".join(struct.pack("HBBI", *op) for op in ops) for ops in rules["seccomp"]]
            _check(libc.prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            _check(libc.syscall, rules["landlock"], self.ruleset, 0)

    def address_space(self) -> int:
        """Bytes that the worker has mapped, which a fork starts with."""
        if self.statm is None:
            return 0
        return int(os.pread(self.statm, 100, 0).split()[0]) * resource.getpagesize()

    def enter_fork(self, worker: int, seconds: int, address_space: int) -> None:
        if LINUX:
            _check(libc.prctl, PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            # A crash must not put the table in a core file.
            _check(libc.prctl, PR_SET_DUMPABLE, 0, 0, 0, 0)
            _limit(resource.RLIMIT_AS, address_space)
        if os.getppid() != worker:
            os._exit(1)
        _limit(resource.RLIMIT_CORE, 0)
        # The server keeps the time. This ends a program that outlives both it and the worker.
        _limit(resource.RLIMIT_CPU, 2 * seconds + 5)
        if "landlock" in self.rules:
            # A domain of its own keeps the fork away from the worker's descriptors under /proc.
            _check(libc.syscall, self.rules["landlock"], self.ruleset, 0)
        if "seatbelt" in self.rules:
            problem = ctypes.c_char_p()
            if libc.sandbox_init(self.rules["seatbelt"].encode(), ctypes.c_uint64(0), ctypes.byref(problem)):
                raise OSError(f"Seatbelt refused the profile: {problem.value!r}")

    def seal(self) -> None:
        """The last act before a program runs: after it, the fork can do little but compute."""
        for instructions in self.filters:
            code = ctypes.create_string_buffer(instructions)
            program = ctypes.create_string_buffer(
                struct.pack("HP", len(instructions) // 8, ctypes.addressof(code))
            )
            _check(libc.prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0)


def _check(function: Any, *arguments: int) -> None:
    if function(*map(ctypes.c_ulong, arguments)) != 0:
        raise OSError(ctypes.get_errno(), f"the sandbox could not be set up by {function.__name__}")


def _limit(what: int, amount: int) -> None:
    _, ceiling = resource.getrlimit(what)
    amount = min(amount, sys.maxsize if ceiling == resource.RLIM_INFINITY else ceiling)
    resource.setrlimit(what, (amount, amount))
