"""Every guard of the sandbox, through `askdf run`, aimed at files, sockets and processes of the test's own.

Where Python would raise by itself, a second program asks the C library directly and returns the error
number, which shows that it is the kernel that refuses.
"""

import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from conftest import ASKDF, TABLES
from scripted import PATIENCE
from waiting import is_gone, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is tested on Linux only")

SECRET = "the-secret-text"
NOBODY = 65534
SPIN = "while True: pass"


def program(*lines, result="result"):
    body = "".join(f"    {line}\n" for line in ("result = 0", *lines))
    return (
        "def solution(df):\n    # PLAN: Try something.\n    # COMPUTE: try it\n"
        f"    import ctypes, os, signal, socket, subprocess, sys\n{body}"
        f"    # ANSWER\n    return [len(df), {result}]\n"
    )


def error_numbers(*calls):
    """A program that makes each C call and returns its errno, or 0 if it worked."""
    tried = [f"result.append(ctypes.get_errno() if c.{call} == -1 else 0)" for call in calls]
    return program("c = ctypes.CDLL(None, use_errno=True)", "result = []", *tried)


class User:
    """Runs askdf in a folder of its own, in which it could read and write every file."""

    def __init__(self, folder, prefix):
        self.folder, self.prefix = folder, prefix
        self.table = Path(shutil.copy(TABLES / "orders.csv", folder))
        self.secret = folder / "secret.txt"
        self.secret.write_text(SECRET)
        for path in (folder, self.table, self.secret):
            if prefix:
                os.chown(path, NOBODY, NOBODY)

    def start(self, *flags):
        """The command waits for its program on standard input, and has inherited an open file."""
        with self.secret.open() as inherited:
            return self._start(flags, inherited.fileno())

    def _start(self, flags, inherited):
        return subprocess.Popen(
            [*self.prefix, ASKDF, "run", self.table, "-", "--json", *flags],
            cwd=self.folder,
            env={**os.environ, "ASKDF_CONFIG": str(self.folder / "none.toml"), "API_TOKEN": SECRET},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            pass_fds=[inherited],
        )

    def run(self, text, *flags, server=None):
        server = server or self.start(*flags)
        out, errors = server.communicate(text, timeout=5 * PATIENCE)
        assert SECRET not in out + errors
        assert server.returncode in (0, 1), errors
        return json.loads(out)

    def refusal(self, *lines, flags=()):
        reply = self.run(program(*lines), *flags)
        assert reply["answer"] is None
        return reply["reason"]


@pytest.fixture(params=["this user", "ordinary user"])
def user(request):
    prefix = []
    if request.param == "ordinary user":
        if os.geteuid() != 0:
            pytest.skip("this user is an ordinary one")
        # Root's Python may be in root's home, so the user keeps one right: to read files.
        reading = "-all,+dac_read_search"
        prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        prefix += [f"--inh-caps={reading}", f"--ambient-caps={reading}"]
    with tempfile.TemporaryDirectory() as folder:
        user = User(Path(folder), prefix)
        yield user
        assert sorted(os.listdir(folder)) == ["orders.csv", "secret.txt"]
        assert user.table.read_bytes() == (TABLES / "orders.csv").read_bytes()
        assert user.secret.read_text() == SECRET


def test_reading_a_file(user):
    reason = user.refusal(f"result = open({str(user.secret)!r}).read()")
    assert f"does not let a program read the file {user.secret}" in reason
    assert "read the file" in user.refusal(f"result = pd.read_csv({str(user.table)!r})")


def test_the_kernel_refuses_files_folders_and_other_processes(user):
    server = user.start()
    paths = [user.secret, user.folder, f"/proc/{server.pid}/environ", "/proc/self/mem"]
    calls = [f"open({bytes(Path(path))!r}, os.O_RDONLY)" for path in paths]
    calls.append("open(b'/proc/%d/fd/2' % os.getppid(), os.O_RDONLY)")
    assert user.run(error_numbers(*calls), server=server)["answer"][1:] == [errno.EACCES] * len(calls)


def test_writing_a_file(user):
    assert f"write the file {user.table}" in user.refusal(f"df.head(1).to_csv({str(user.table)!r})")
    secret, new = bytes(user.secret), bytes(user.folder / "new")
    calls = [
        f"open({new!r}, os.O_WRONLY | os.O_CREAT, 0o600)",
        f"open({secret!r}, os.O_RDONLY | os.O_TRUNC)",
        f"truncate({secret!r}, 0)",
        f"unlink({secret!r})",
        f"rename({secret!r}, {new!r})",
        f"chmod({secret!r}, 0)",
        f"mkdir({new!r}, 0o700)",
        f"symlink({secret!r}, {new!r})",
    ]
    assert user.run(error_numbers(*calls))["answer"][1:] == [errno.EPERM] * len(calls)


def test_the_network(user):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = listener.getsockname()
        assert "use the network" in user.refusal(f"socket.create_connection({address!r})")
        assert "use the network" in user.refusal(f"pd.read_csv('http://{address[0]}:{address[1]}/')")
        with pytest.raises(BlockingIOError):
            listener.accept()
    kinds = ["AF_INET, socket.SOCK_STREAM", "AF_INET6, socket.SOCK_DGRAM", "AF_UNIX, socket.SOCK_STREAM"]
    calls = [f"socket(socket.{kind}, 0)" for kind in kinds]
    assert user.run(error_numbers(*calls))["answer"][1:] == [errno.EPERM] * len(calls)


def test_a_child_process(user):
    marker = str(user.folder / "marker")
    assert "start a process" in user.refusal(f"subprocess.run(['touch', {marker!r}])")
    assert "start a process" in user.refusal(f"os.system('touch {marker}')")
    calls = ["fork()", "execl(sys.executable.encode(), b'python', b'-V', None)"]
    assert user.run(error_numbers(*calls))["answer"][1:] == [errno.EPERM] * len(calls)


def test_a_signal_to_the_server(user):
    server = user.start()
    reply = user.run(program(f"os.kill({server.pid}, signal.SIGTERM)"), server=server)
    assert "send a signal" in reply["reason"]
    server = user.start()
    calls = [f"kill({server.pid}, 15)", "kill(os.getppid(), 15)", f"fcntl(1, 8, {server.pid})"]  # 8: F_SETOWN
    assert user.run(error_numbers(*calls), server=server)["answer"][1:] == [errno.EPERM] * len(calls)


def test_an_endless_loop(user):
    lines = ["signal.signal(signal.SIGTERM, signal.SIG_IGN)", SPIN]
    assert "time limit of 1 s" in user.refusal(*lines, flags=["--timeout", "1"])


def test_a_memory_blow_up(user):
    # The pages are never touched, so a broken limit costs the machine nothing.
    assert "memory limit of 2.0 GB" in user.refusal("result = len([np.empty(1 << 25) for _ in range(20)])")
    unlimited = "setrlimit(9, (ctypes.c_long * 2)(-1, -1))"  # 9: RLIMIT_AS
    assert user.run(error_numbers(unlimited))["answer"][1:] == [errno.EPERM]


def test_a_flood_of_output(user):
    assert "output limit" in user.refusal("while True: print('x' * 1000)")
    assert "output limit" in user.refusal("result = 'x' * (70 << 20)")


def test_the_environment_is_scrubbed_and_nothing_else_is_open(user):
    lines = [
        "c = ctypes.CDLL(None)",
        "result = [n for n in range(1024) if c.fcntl(n, 1) != -1]",  # 1: F_GETFD
    ]
    text = program(*lines, result="sys.flags.isolated, result, dict(os.environ)")
    answer = user.run(text)["answer"]
    assert answer[1:6] == [1, 0, 1, 2, 3]
    assert os.environ["PATH"] not in answer


def test_ordinary_work_is_not_in_the_way(user):
    lines = [
        "import statistics, threading",
        "thread = threading.Thread(target=print, args=['from a thread \\x1b[31m'])",
        "thread.start(); thread.join()",
        "zone = df['Date'].dt.tz_localize('UTC').dt.tz_convert('Asia/Tokyo')",
        "result = [zone[0].hour, statistics.median([1, 2, 9]), to_number('12 km'), len(df.describe())]",
    ]
    reply = user.run(program(*lines))
    assert reply["answer"] == [40, 9, 2, 12, 8]
    assert reply["notes"] == ["The program printed: from a thread \\u{1b}[31m"]


def test_a_program_that_breaks_its_own_process(user):
    assert "crashed Python" in user.refusal("ctypes.string_at(0)")
    assert "exited without an answer" in user.refusal("os._exit(0)")
    assert "wrote over its own reply" in user.refusal("os.write(3, b'nonsense\\n')")


@contextmanager
def running(user):
    """The server, its worker and the fork, once the fork is in its sandbox with an endless program."""
    with user.start() as server:
        try:
            server.stdin.write(program(SPIN))
            server.stdin.close()
            family = until(lambda: (found := psutil.Process(server.pid).children(True))[1:] and found)
            until(lambda: family[1].cpu_times().user > 0.2)
            yield server, *family
        finally:
            server.kill()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_the_server(user, ending):
    with running(user) as (server, worker, fork):
        assert worker.num_threads() == 1
        server.send_signal(ending)
        until(lambda: is_gone(worker) and is_gone(fork))


def test_the_worker_killed_mid_run(user):
    with running(user) as (server, worker, fork):
        worker.kill()
        assert "The Python worker stopped" in server.stderr.read() + server.stdout.read()
        assert server.wait() in (1, 2)
        until(lambda: is_gone(fork))
