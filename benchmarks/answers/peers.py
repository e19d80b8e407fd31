"""Other ways to an answer with a model of the same size, on llama.cpp's server with its prefix cache on."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from cases import Tables, is_right
from interfaces import answer_of, run
from trials import Trial, peak_memory, timed


@contextmanager
def serving(server: Path, model: Path, context: int) -> Iterator[tuple[str, int]]:
    """The address and the process of a server that has loaded `model`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(server), "-m", str(model), "--port", str(port), "-c", str(context), "-np", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_ready(port):
                if process.poll() is not None:
                    raise SystemExit(f"This failed: {command}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1/chat/completions", process.pid
        finally:
            process.kill()


def whole_programs(tables: Tables, server: Path, model: Path) -> list[Trial]:
    """askdf's prompts, one greedy program each. Only generating it is timed, which favours this peer."""
    trials = []
    with serving(server, model, 2048) as (url, process):
        for cases in tables:
            for case in cases:
                prompt, _ = run("ask", case["table"], case["question"], "--show-prompt")
                seconds, program = timed(_complete, url, prompt.rstrip("\n"))
                verdict = is_right(case, answer_of(Path(case["table"]), program))
                trials.append(Trial(seconds, verdict, peak_memory(process), case is cases[0]))
    return trials


def pandasai(tables: Tables, server: Path, model: Path, python: Path, patience: float) -> list[Trial]:
    """The first question on each table. PandasAI runs the model's code with no sandbox."""
    trials = []
    for case, *_ in tables:
        with serving(server, model, 8192) as (url, process):
            script = Path(__file__).with_name("with_pandasai.py")
            command = [str(python), "-I", str(script), url, case["table"], case["question"], str(patience)]
            output = subprocess.check_output(command, cwd=Path(case["table"]).parent, text=True)
            seconds, answer = json.loads(output.splitlines()[-1])
            trials.append(Trial(seconds, is_right(case, answer), peak_memory(process)))
    return trials


def _is_ready(port: int) -> bool:
    try:
        with urlopen(f"http://127.0.0.1:{port}/health"):
            return True
    except URLError:
        return False


def _complete(url: str, prompt: str) -> str:
    request = {"messages": [{"role": "user", "content": prompt}], "temperature": 0, "max_tokens": 300}
    with urlopen(url, json.dumps(request).encode()) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])
