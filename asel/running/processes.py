"""Finding and ending every process that a solver started, whichever of asel's own processes dies first.

A solver runs in its helper's session, in a process group of its own. The helper ends it. If the helper is killed, its
parent ends the session. If both are killed at once, the guard, a shell that only waits for that, ends the group.
"""

import ctypes
import functools
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

_GUARD = 'exec 3<&0; (while read line; do group=$line; done <&3; test -z "$group" || kill -s KILL -- "-$group") &'
_SET_CHILD_SUBREAPER = 36
_ADOPTS_ORPHANS = sys.platform == "linux"


def describe_exit(status: int) -> str:
    return f"ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"


@functools.cache
def guard() -> Callable[[int | None], None]:
    """In a helper, before its first solver: start the guard. The function returned tells it which group to kill."""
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


def _in_session(session: int) -> set[int]:
    members = set()
    for pid in psutil.pids():
        with suppress(OSError):
            if os.getsid(pid) == session:
                members.add(pid)
    return members


def started_here() -> set[int]:
    """In a helper: its descendants, and the orphans in its session."""
    descendants = {child.pid for child in psutil.Process().children(recursive=True)}
    return (descendants | _in_session(os.getpid())) - {os.getpid()}


def _kill_groups(members: Iterable[int]) -> None:
    """Whole process groups, so that a child forked meanwhile goes too."""
    for pid in members:
        with suppress(OSError):
            if (group := os.getpgid(pid)) != os.getpgrp():
                os.killpg(group, signal.SIGKILL)


def kill_session(session: int) -> None:
    _kill_groups(_in_session(session))


def kill_all(solver: subprocess.Popen[bytes]) -> None:
    """In a helper: end the solver and all that it started."""
    with suppress(OSError):
        os.killpg(solver.pid, signal.SIGKILL)
    solver.kill()
    solver.wait()
    if not _ADOPTS_ORPHANS:
        _kill_groups(started_here())
    with suppress(ChildProcessError):  # no child is left, which is known without a search
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                _kill_groups(started_here())
