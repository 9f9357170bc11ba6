"""Calls that run side by side and can be stopped at once, each in a fork, since a process supervises only one solver.

A fork has a session of its own and watches its parent, as a helper does, but it starts in milliseconds.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from asel.errors import InputError
from asel.running import processes, worker

_ENDINGS = {signal.SIGINT, signal.SIGTERM}
_TIDYING_SECONDS = 1.0  # after which a fork that was told to stop is killed


class Forks:
    def __init__(self, temporary: str) -> None:
        self.temporary = temporary
        self.running: dict[str, tuple[BaseProcess, Connection]] = {}

    def start(self, name: str, call: Callable[[], Any]) -> None:
        worker.dismiss()  # a helper serves only the process that started it
        results, sender = multiprocessing.Pipe(duplex=False)
        fork = multiprocessing.get_context("fork").Process(target=_serve, args=(call, sender, self.temporary))
        # A signal that reached a fork in its first moments would be lost.
        signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
        try:
            with sender:
                fork.start()
            self.running[name] = fork, results
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)

    def next_result(self) -> tuple[str, Any]:
        """The name and result of the next call to end. If its fork died, the result is a `worker.DiedError`."""
        ready = wait([results for _, results in self.running.values()])
        name = next(name for name, (_, results) in self.running.items() if results in ready)
        fork, results = self.running[name]
        try:
            result = results.recv()
        except (EOFError, OSError):
            fork.join()
            result = worker.DiedError(fork.exitcode or 0)
        self.stop(name)
        if isinstance(result, InputError | OSError | MemoryError):
            raise result
        return name, result

    def stop(self, *names: str) -> None:
        """Their solvers get no grace."""
        for name in names:
            self.running[name][0].terminate()
        for name in names:
            fork, results = self.running[name]
            fork.join(_TIDYING_SECONDS)
            fork.kill()
            assert fork.pid
            processes.kill_session(fork.pid)
            fork.join()
            results.close()
            del self.running[name]


class InPlace:
    """The same for one call at a time, which needs no fork."""

    def __init__(self) -> None:
        self.running: dict[str, Callable[[], Any]] = {}

    def start(self, name: str, call: Callable[[], Any]) -> None:
        self.running[name] = call

    def next_result(self) -> tuple[str, Any]:
        name, call = self.running.popitem()
        return name, call()

    def stop(self, *names: str) -> None:
        for name in names:
            del self.running[name]


@contextmanager
def for_cores(count: int) -> Iterator[Forks | InPlace]:
    """Afterwards no call runs any more, and their temporary files are gone. Use it under `ending_tidily`."""
    if count == 1:
        yield InPlace()
        return
    with tempfile.TemporaryDirectory(prefix="asel-") as temporary:
        forks = Forks(temporary)
        try:
            yield forks
        finally:
            forks.stop(*forks.running)


def _serve(call: Callable[[], Any], sender: Connection, temporary: str) -> None:
    os.setsid()
    tempfile.tempdir = temporary
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        result = call()
    except (InputError, OSError, MemoryError) as error:
        result = error
    except KeyboardInterrupt:
        return
    finally:
        worker.dismiss()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # nothing is left to tidy
    sender.send(result)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
