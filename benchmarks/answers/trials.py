"""One question's time, verdict and memory, and how they are reported."""

import math
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Trial:
    seconds: float
    is_right: bool
    # The peak, in gigabytes, of the process that holds the model.
    memory: float
    is_first: bool = True
    cost: dict[str, float] = field(default_factory=dict)


def timed(work: Callable[..., T], *arguments: object) -> tuple[float, T]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def peak_memory(process: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e9


def report(name: str, trials: list[Trial]) -> None:
    times = sorted(trial.seconds for trial in trials)
    slow = times[math.ceil(len(times) * 0.95) - 1]
    print(
        f"{name:34} median {statistics.median(times):5.1f} s   p95 {slow:5.1f} s"
        f"   right {sum(trial.is_right for trial in trials):2}/{len(trials):<3}"
        f"   peak {max(trial.memory for trial in trials):.1f} GB",
        flush=True,
    )
