"""Running a user's own program, within limits and never through a shell."""

import functools
import math
import os
import re
import selectors
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from asel.errors import InputError
from asel.running import fingerprints, processes

MAX_OUTPUT_BYTES = 2**28
_KEPT_BYTES = 2**20
_POLL_SECONDS = 0.05
_SCRIPT_SUFFIXES = (".sh", ".py", ".jar", ".jl", ".pl", ".rb", ".js", ".R")


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    megabytes: float | None = None
    ok_statuses: tuple[int, ...] = (0,)
    folder: str = field(default_factory=lambda: str(Path.cwd()))  # a cluster's workers start elsewhere

    def __post_init__(self) -> None:
        if not self.words or ("{" not in self.words[0] and not shutil.which(self.words[0])):
            raise InputError(f'--command: "{"".join(self.words[:1])}" is not a program that can be run from here')

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of its words, its limits, and the contents of its program and of the scripts that it names."""
        scripts = [word for word in self.words if word.endswith(_SCRIPT_SUFFIXES)]
        programs = [shutil.which(self.words[0]) or self.words[0], *scripts]
        found = [name for name in programs if os.path.isfile(Path(self.folder, name))]  # noqa: PTH113 (never raises)
        contents = [fingerprints.of_contents(self.folder, name) for name in found]
        return fingerprints.of_settings(self.words, self.megabytes, sorted(self.ok_statuses), contents)


@dataclass(frozen=True)
class Execution:
    status: str
    seconds: float
    output: str  # the end of what it printed, in whole lines
    note: str = ""
    whole: bool = True  # whether that is all of it


def named(definitions: Sequence[str], megabytes: float | None, ok_statuses: Sequence[int]) -> dict[str, Command]:
    """From texts of the form NAME=COMMAND."""
    found = {}
    for definition in definitions:
        name, equals, text = (part.strip() for part in definition.partition("="))
        if not equals or len(name.split()) != 1 or name in found:
            raise InputError(f"--command {definition}: expected NAME=COMMAND, with a name of its own")
        found[name] = Command(split(text), megabytes, tuple(ok_statuses))
    return found


def split(text: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"--command {text}: {error}") from None
    if operators := [word for word in shlex.split(text, posix=False) if word in ("|", "<", ">", "&&", "2>&1")]:
        raise InputError(f'--command {text}: no shell runs it, so "{operators[0]}" has no meaning; put it in a script')
    return tuple(words)


def run(command: Command, fields: Mapping[str, object], limit: float | None) -> Execution:
    """Run it with each {field} filled in. Afterwards nothing that it started is left. Call this in a helper."""
    placeholder = re.compile(r"\{(" + "|".join(fields) + r")\}")
    words = [placeholder.sub(lambda match: str(fields[match[1]]), word) for word in command.words]
    stop_requests: list[int] = []
    watch = processes.guard()
    signal.signal(signal.SIGTERM, lambda number, frame: stop_requests.append(number))
    try:
        began = time.perf_counter()
        try:
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=-1, stderr=-1, cwd=command.folder, process_group=0
            )
        except (OSError, ValueError) as error:
            return Execution("crash", 0.0, "", f"could not start: {error}")
        watch(process.pid)
        with process:
            return _supervise(process, command, began, limit or math.inf, stop_requests)
    finally:
        watch(None)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if stop_requests:
            signal.raise_signal(signal.SIGTERM)


def _supervise(
    process: subprocess.Popen[bytes], command: Command, began: float, limit: float, stop: list[int]
) -> Execution:
    status, note, next_check = "ok", "", began
    with _Output(process) as output:
        try:
            while status == "ok" and not stop and process.poll() is None:
                wait = max(0.0, min(_POLL_SECONDS, began + limit - time.perf_counter()))
                if output.get_map():
                    output.collect(wait)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(wait)
                now = time.perf_counter()
                if now - began > limit:
                    status, note = "timeout", f"stopped at the limit of {limit:g} s"
                elif output.total > MAX_OUTPUT_BYTES:
                    status, note = "crash", f"printed more than {MAX_OUTPUT_BYTES >> 20} MB of output"
                elif command.megabytes and now >= next_check:
                    next_check = now + _POLL_SECONDS
                    if _megabytes_used() > command.megabytes:
                        status, note = "memout", f"used more than {command.megabytes:g} MB of memory"
            seconds = time.perf_counter() - began
        finally:
            processes.kill_all(process)
        while output.total <= MAX_OUTPUT_BYTES and output.collect(0):
            pass
    printed, errors = (tail.decode(errors="replace") for tail in output.tails)
    if status == "ok" and process.wait() not in command.ok_statuses:
        status, note = "crash", f"{processes.describe_exit(process.wait())}: {last_line(errors)[:200]}".rstrip(": ")
    whole = len(output.tails[0]) < _KEPT_BYTES
    return Execution(status, seconds, printed if whole else printed.partition("\n")[2], note, whole)


class _Output(selectors.DefaultSelector):
    """The ends of a process's stdout and stderr."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        super().__init__()
        self.tails, self.total = (bytearray(), bytearray()), 0
        for pipe, tail in zip((process.stdout, process.stderr), self.tails, strict=True):
            assert pipe
            self.register(pipe, selectors.EVENT_READ, tail)

    def collect(self, seconds: float) -> bool:
        ready = self.select(seconds)
        for key, _ in ready:
            if not (data := os.read(key.fd, _KEPT_BYTES)):
                self.unregister(key.fileobj)
            self.total += len(data)
            key.data.extend(data)
            del key.data[:-_KEPT_BYTES]
        return bool(ready)


def _megabytes_used() -> float:
    used = 0
    for pid in processes.started_here():
        with suppress(psutil.Error):
            used += psutil.Process(pid).memory_info().rss
    return used / 2**20


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].rpartition("\r")[2].strip()
