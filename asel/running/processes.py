"""Finding, measuring and ending every process that a solver started, whichever of asel's own processes dies first.

A solver runs in its helper's session, in a process group of its own. The helper ends it. If the helper is killed, its
parent ends the session. If both are killed at once, the guard, a shell that only waits for that, ends the group.
"""

import ctypes
import functools
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

_GUARD = 'exec 3<&0; (while read line; do group=$line; done <&3; test -z "$group" || kill -s KILL -- "-$group") &'
_SET_CHILD_SUBREAPER = 36
_LOOKS_PER_SEARCH = 8
_ADOPTS_ORPHANS = sys.platform == "linux"


def describe_exit(status: int) -> str:
    return f"ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"


@contextmanager
def ending_tidily() -> Iterator[None]:
    """SIGTERM unwinds the stack, which ends the solver and removes its temporary files. Run no kernel in here."""

    def unwind(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise SystemExit(128 + number)

    before = signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@functools.cache
def guard() -> Callable[[int | None], None]:
    """Before the first solver: start the guard. The function returned tells it which group to kill."""
    reading, writing = os.pipe()
    quiet = subprocess.DEVNULL
    subprocess.run(["/bin/sh", "-c", _GUARD], stdin=reading, stdout=quiet, stderr=quiet, start_new_session=True)
    os.close(reading)
    if _ADOPTS_ORPHANS:  # only now, so that the guard is not among them
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def watch(group: int | None) -> None:
        with suppress(BrokenPipeError):
            os.write(writing, f"{group or ''}\n".encode())

    return watch


def _sharing(id_of: Callable[[int], int], wanted: int) -> set[int]:
    """The processes of a session or group."""
    members = set()
    for pid in psutil.pids():
        with suppress(OSError):
            if id_of(pid) == wanted:
                members.add(pid)
    return members


def _kill_groups(members: Iterable[int], number: int = signal.SIGKILL) -> None:
    """Whole process groups, so that a child forked meanwhile goes too."""
    groups = set()
    for pid in members:
        with suppress(OSError):
            groups.add(os.getpgid(pid))
    for group in groups - {os.getpgrp()}:
        with suppress(OSError):
            os.killpg(group, number)


def kill_session(session: int) -> None:
    _kill_groups(_sharing(os.getsid, session))


def _started_here() -> set[int]:
    """This process's descendants, and if it leads a session, as a helper does, the orphans in that."""
    descendants = {child.pid for child in psutil.Process().children(recursive=True)}
    return (descendants | _sharing(os.getsid, os.getpid())) - {os.getpid()}


def peak_megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


class Family:
    """A solver, which leads a process group, with all that it started. It is this process's only child."""

    def __init__(self, solver: subprocess.Popen[bytes]) -> None:
        self.solver, self.peak_megabytes = solver, 0.0
        self.strays: set[int] = set()  # in other groups, which take a slow search to find
        self.looks = 0

    def has_ended(self, options: int = os.WNOHANG) -> bool:
        if self.solver.returncode is None:
            pid, status, usage = os.wait4(self.solver.pid, options)
            if pid:
                self.solver.returncode = os.waitstatus_to_exitcode(status)
                # The system counts our own peak as the child's too, so only a higher one is news.
                if peak_megabytes(usage) > peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)):
                    self.peak_megabytes = max(self.peak_megabytes, peak_megabytes(usage))
        return self.solver.returncode is not None

    def measure(self) -> float:
        """Take note of the memory in use, and return the CPU seconds so far."""
        self.looks += 1
        if self.looks % _LOOKS_PER_SEARCH == 0:
            self.strays = _started_here()
        members = _sharing(os.getpgid, self.solver.pid) | self.strays
        cpu_seconds = used = 0.0
        for pid in members:
            with suppress(psutil.Error):
                member = psutil.Process(pid)
                cpu_seconds += sum(member.cpu_times()[:4])  # with those of its children that have ended
                used += _bytes_used(member, shares_pages=len(members) > 1)
        self.peak_megabytes = max(self.peak_megabytes, used / 2**20)
        return cpu_seconds

    def terminate(self) -> None:
        _kill_groups({self.solver.pid} | _started_here(), signal.SIGTERM)

    def kill(self) -> None:
        with suppress(OSError):
            os.killpg(self.solver.pid, signal.SIGKILL)
        if self.solver.returncode is None:
            os.kill(self.solver.pid, signal.SIGKILL)
        self.has_ended(options=0)
        if not _ADOPTS_ORPHANS:
            _kill_groups(_started_here())
        with suppress(ChildProcessError):  # no child is left, which is known without a search
            while True:
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    _kill_groups(_started_here())


def _bytes_used(member: psutil.Process, *, shares_pages: bool) -> int:
    """Pages that forked processes share count once, where the system can tell; that takes longer."""
    if shares_pages and sys.platform == "linux":
        return member.memory_full_info().pss
    return member.memory_info().rss
