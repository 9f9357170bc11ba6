"""Timing calls and commands."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]

# A small process in between, because a child's peak memory starts at its parent's.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(["bash", "-eo", "pipefail", "-c", sys.argv[1]], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, megabytes)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process


def cpu_ms(work: Callable[[], object], times: int = 7) -> float:
    """The best of a few calls; of one, if that takes a second. The first may load a kernel."""
    spent: list[float] = []
    while len(spent) < times and not (spent and min(spent) > 1000):
        began = time.process_time()
        work()
        spent.append(1000 * (time.process_time() - began))
    return min(spent)


def shell(command: str, folder: Path, times: int = 1) -> Cost:
    """The quickest of `times` runs, start-up included."""
    costs = []
    for _ in range(times):
        done = subprocess.run([sys.executable, "-Sc", _TIMER, command], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command}: {done.stderr}")
        costs.append(Cost(*map(float, done.stdout.split())))
    return min(costs, key=lambda cost: cost.seconds)
