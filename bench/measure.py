"""Timing calls and commands."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]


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
        with (folder / "stderr.txt").open("w") as errors:
            began = time.perf_counter()
            process = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", command], cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise RuntimeError(f"{command}: {(folder / 'stderr.txt').read_text()}")
        costs.append(Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs, key=lambda cost: cost.seconds)
