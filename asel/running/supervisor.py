"""Running one program within limits, and measuring it. Call this in a main thread, under `ending_tidily`."""

import functools
import math
import os
import resource
import selectors
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from asel.running import commands, processes

MAX_OUTPUT_BYTES = 2**28
DEFAULT_GRACE = 2.0
_FIRST_LOOK_SECONDS, _LOOK_SECONDS = 0.002, 0.05


@dataclass(frozen=True)
class Limits:
    seconds: float = math.inf
    clock: str = "wall"
    megabytes: float = math.inf
    grace: float = DEFAULT_GRACE  # from SIGTERM to SIGKILL
    patience: float = 0.0  # past `seconds`, for a program that was told when to stop

    @property
    def wall_seconds(self) -> float:
        """A program that waits uses no CPU time, so a CPU limit needs a wall limit too."""
        return self.seconds if self.clock == "wall" else 5 * self.seconds + 5


@dataclass(frozen=True)
class Execution:
    exit_status: int  # negative for a signal
    stopped: str  # the status of a run that passed a limit: timeout, memout, or crash for a flood of output
    note: str  # which limit that was
    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0
    megabytes: float = 0.0
    output: bytes = b""
    errors: bytes = b""

    def describe_exit(self) -> str:
        said = commands.last_line(self.errors) or commands.last_line(self.output)
        return f"{processes.describe_exit(self.exit_status)}: {said[:200]}".rstrip(": ")


def run(words: Sequence[str], folder: str, limits: Limits) -> Execution:
    """Afterwards nothing that it started is left."""
    watch = processes.guard()
    # Python would keep its last answer in a buffer when it is stopped.
    os.environ.setdefault("PYTHONUNBUFFERED", "1")
    cpu_before, began = _cpu_of_children(), time.perf_counter()
    try:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=folder, process_group=0
        )
    except (OSError, ValueError) as error:
        return Execution(exit_status=127, stopped="crash", note=f"could not start: {error}")
    family = processes.Family(process)
    try:
        watch(process.pid)
        output = _Output(process)
        stopped, note = _wait_for_end_or_limit(family, output, limits, began)
        if stopped == "timeout":
            _ask_to_stop(family, output, limits.grace)
        wall_seconds = time.perf_counter() - began
    finally:
        family.kill()
        watch(None)
    with process, output:
        output.drain()
    if not stopped and family.peak_megabytes > limits.megabytes:
        stopped, note = _memout(limits)
    return Execution(
        exit_status=process.returncode,
        stopped=stopped,
        note=note,
        wall_seconds=wall_seconds,
        cpu_seconds=_cpu_of_children() - cpu_before,
        megabytes=family.peak_megabytes,
        output=bytes(output.stdout),
        errors=bytes(output.stderr),
    )


def _wait_for_end_or_limit(
    family: processes.Family, output: "_Output", limits: Limits, began: float
) -> tuple[str, str]:
    """The status and note of the limit that was passed, or empty texts."""
    wall_deadline = began + limits.wall_seconds + limits.patience
    cpu_limit = limits.seconds + limits.patience if limits.clock == "cpu" else math.inf
    next_look = began
    while not family.has_ended():
        if (now := time.perf_counter()) > wall_deadline:
            kind = "limit" if limits.clock == "wall" else "wall limit"
            return "timeout", f"stopped at the {kind} of {limits.wall_seconds:g} s"
        if output.is_flooded:
            return "crash", f"printed more than {MAX_OUTPUT_BYTES >> 20} MB of output"
        if now >= next_look:
            cpu_left = cpu_limit - family.measure()
            if cpu_left < 0:
                return "timeout", f"stopped at the limit of {limits.seconds:g} s"
            if family.peak_megabytes > limits.megabytes:
                return _memout(limits)
            # Often at first, so that a short run's memory is seen too.
            next_look = now + max(_FIRST_LOOK_SECONDS, min(now - began, _LOOK_SECONDS, cpu_left))
        output.collect(min(next_look, wall_deadline) - time.perf_counter())
    return "", ""


def _memout(limits: Limits) -> tuple[str, str]:
    return "memout", f"used more than {limits.megabytes:g} MB of memory"


def _ask_to_stop(family: processes.Family, output: "_Output", grace: float) -> None:
    """A wrapper script may die at once, so wait for whoever can still print."""
    family.terminate()
    deadline = time.perf_counter() + grace
    while (left := deadline - time.perf_counter()) > 0 and not output.is_flooded:
        if family.has_ended() and not output.is_open:
            return
        output.collect(left)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@functools.cache
def _child_alarm() -> int:
    """A pipe that becomes readable when a child ends, even if another process still holds its output open."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    return reading


class _Output(selectors.DefaultSelector):
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        super().__init__()
        self.stdout, self.stderr = bytearray(), bytearray()
        assert process.stdout
        assert process.stderr
        self.register(process.stdout, selectors.EVENT_READ, self.stdout)
        self.register(process.stderr, selectors.EVENT_READ, self.stderr)
        self.register(_child_alarm(), selectors.EVENT_READ, bytearray())

    @property
    def is_flooded(self) -> bool:
        return len(self.stdout) + len(self.stderr) > MAX_OUTPUT_BYTES

    @property
    def is_open(self) -> bool:
        return len(self.get_map()) > 1

    def collect(self, seconds: float) -> bool:
        """Wait for output or for the end of a child. Returns whether either came."""
        ready = self.select(max(seconds, 0))
        for key, _ in ready:
            if data := os.read(key.fd, 2**20):
                key.data.extend(data)
            else:
                self.unregister(key.fileobj)
        return bool(ready)

    def drain(self) -> None:
        while not self.is_flooded and self.collect(0):
            pass
