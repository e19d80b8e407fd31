"""The worker's life: import pandas once, hold one table, and fork for each program.

Orders arrive on standard input, a socket. Each is one byte, which may carry descriptors, and a JSON line.
The worker never reads anything that a program wrote, so every fork starts from the same clean state.
"""

import contextlib
import gc
import json
import mmap
import os
import select
import signal
import socket
import sys
import warnings
from typing import TYPE_CHECKING, Any, NoReturn

from askdf._worker.confine import Confinement, python_folders

if TYPE_CHECKING:
    import pandas as pd

CHANNEL = 3
# Far more than the worker ever has open.
DESCRIPTORS = 256
# Room for this many copies of the table comes on top of a program's memory limit.
TABLE_COPIES = 4
# After this many seconds without work, nobody is likely to be waiting, so there is time to rehearse.
LULL = 0.02


def main() -> NoReturn:
    orders = socket.socket(fileno=0)
    try:
        orders.sendall(json.dumps(python_folders()).encode() + b"\n")
        worker = Worker(orders)
        try:
            worker.serve()
        finally:
            _kill(worker.child)
            _wait(worker.child)
    except Exception as error:
        _fail(error)
    # There is nothing to save, and unloading pandas would keep the server waiting.
    os._exit(0)


class Worker:
    def __init__(self, orders: socket.socket) -> None:
        self.orders = orders
        self.confinement = Confinement()
        self.frame: pd.DataFrame | None = None
        self.table_bytes = 0
        self.child: int | None = None
        self.rehearsed = False
        # Nothing that pandas allocates here is garbage, and looking for it takes a tenth of the import.
        gc.disable()
        warnings.simplefilter("ignore")
        __import__("askdf._worker.execute")
        gc.freeze()
        gc.enable()

    def serve(self) -> None:
        """Follows orders until the socket closes, as it does however the server ends."""
        self.rehearse_if_idle(0)
        while received := self.receive():
            order, descriptors = received
            previous, self.child = self.child, None
            _kill(previous)
            match order["do"]:
                case "confine":
                    self.confinement.enter_worker(order["rules"], descriptors)
                    descriptors = []
                case "load":
                    self.load(descriptors[0])
                case "fork":
                    self.fork(order, *descriptors)
            # Waiting last lets the next fork start while the previous one is torn down.
            code = _wait(previous)
            if order["do"] == "reap":
                self.orders.sendall(b"%d\n" % code)
            for descriptor in descriptors:
                os.close(descriptor)

    def receive(self) -> tuple[Any, list[int]] | None:
        opening, descriptors, _, _ = socket.recv_fds(self.orders, 1, 4)
        line = b""
        while opening and not line.endswith(b"\n"):
            # Reading past the line would lose the descriptors of the next order.
            ahead = self.orders.recv(1 << 16, socket.MSG_PEEK)
            if not ahead:
                return None
            line += self.orders.recv(ahead.find(b"\n") + 1 or len(ahead))
        return (json.loads(line), descriptors) if opening else None

    def load(self, descriptor: int) -> None:
        from askdf._frames import from_arrow

        self.frame = None
        # A private mapping shares the server's pages, and no fork can change them for another.
        mapping = mmap.mmap(descriptor, 0, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ)
        self.frame, self.table_bytes = from_arrow(mapping), len(mapping)

    def rehearse_if_idle(self, seconds: float) -> None:
        from askdf._worker.rehearse import rehearse

        if not self.rehearsed and _is_quiet(self.orders.fileno(), seconds):
            rehearse()
            self.rehearsed = True

    def fork(self, order: Any, channel: int, output: int) -> None:
        if order["ahead"]:
            self.rehearse_if_idle(LULL)
        if not _is_quiet(channel, 0):
            # The server writes only after the fork has, so it has hung up and wants none.
            return
        memory = order["memory"] + TABLE_COPIES * self.table_bytes
        used = self.confinement.address_space()
        worker = os.getpid()
        child = os.fork()
        if child:
            self.child = child
            return
        try:
            self.confinement.enter_fork(worker, order["seconds"], used + memory)
            # Until here, a failure is reported through the worker's own standard error.
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.dup2(channel, CHANNEL)
            # The orders are out of the fork's reach, and reading standard input just fails.
            os.dup2(output, 0)
            os.closerange(CHANNEL + 1, DESCRIPTORS)
            self.confinement.seal()
            self.run_one(memory)
        except BaseException as error:
            _fail(error)
        os._exit(0)

    def run_one(self, memory: int) -> None:
        from askdf._worker.execute import encode, execute
        from askdf._worker.failures import watch_attempts
        from askdf._worker.rehearse import touch

        assert self.frame is not None
        os.write(CHANNEL, b" ")
        if self.rehearsed and _is_quiet(CHANNEL, LULL):
            touch()
        with open(CHANNEL, "rb", closefd=False) as requests:
            request = json.loads(requests.readline())
        if self.confinement.rules:
            watch_attempts()
        frame = self.frame if request["columns"] is None else _narrow(self.frame, request["columns"])
        reply = encode(execute(request["program"], request["steps"], frame, memory))
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        with open(CHANNEL, "wb", closefd=False) as replies:
            replies.write(reply)


def _kill(child: int | None) -> None:
    if child is not None:
        os.kill(child, signal.SIGKILL)


def _wait(child: int | None) -> int:
    return 0 if child is None else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _narrow(frame: "pd.DataFrame", names: list[str]) -> "pd.DataFrame":
    # Unlike frame[names], this copies no column in pandas 2.
    return type(frame)({name: frame[name] for name in names}, index=frame.index, copy=False)


def _is_quiet(descriptor: int, seconds: float) -> bool:
    return not select.select([descriptor], [], [], seconds)[0]


def _fail(error: BaseException) -> NoReturn:
    try:
        os.write(2, f"{type(error).__name__}: {' '.join(str(error).split())}\n".encode())
    finally:
        os._exit(1)
