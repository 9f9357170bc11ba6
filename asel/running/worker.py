"""A helper process for each thread, so that a run can be stopped and a crash costs one row.

The helper has a session of its own and watches its parent: however that dies, the helper ends its solver and itself.
"""

import atexit
import logging
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from asel.errors import InputError
from asel.problems import jit
from asel.running import processes

Result = TypeVar("Result")

_OUT_OF_TIME = 124
_WATCH_SECONDS = 0.05
_local = threading.local()
_helpers: list["_Helper"] = []
_NO_DEADLINE = jit.clock, float("inf")
_deadline = _NO_DEADLINE  # a clock, and the time on it


class DiedError(Exception):
    """The helper ended during a call."""

    def __init__(self, status: int) -> None:
        super().__init__(processes.describe_exit(status))
        self.timed_out = status == _OUT_OF_TIME


class AbandonedError(Exception):
    """Nobody waits for the call's result any more."""


class _Helper:
    def __init__(self) -> None:
        # The parent's search path, so that the helper finds the same modules, but not a user's own random.py here.
        path = [folder for folder in sys.path if folder]
        start = f"import sys; sys.path += {path!r}; from asel.running import worker; worker.serve({os.getpid()})"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        _helpers.append(self)

    def ask(self, request: bytes) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(request)
        self.process.stdin.flush()
        while not select.select([self.process.stdout], [], [], _WATCH_SECONDS)[0]:
            if getattr(_local, "abandoned", bool)():
                raise AbandonedError
        return pickle.load(self.process.stdout)

    def stop(self) -> int:
        """End it and all that it started. Returns its exit status."""
        with suppress(BrokenPipeError), self.process:
            self.process.terminate()
        processes.kill_session(self.process.pid)
        with suppress(ValueError):
            _helpers.remove(self)
        return self.process.wait()


def call(function: Callable[..., Result], *args: Any) -> Result:
    """function(*args), run in this thread's helper. Its exceptions are raised here."""
    import cloudpickle  # for the classes that a notebook defines

    request = cloudpickle.dumps((function, args))
    helper = getattr(_local, "helper", None)
    if helper is None or helper.process.poll() is not None:
        dismiss()
        helper = _local.helper = _Helper()
    try:
        error, result = helper.ask(request)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise DiedError(helper.stop()) from None
    except (KeyboardInterrupt, AbandonedError):
        helper.stop()
        raise
    if error is not None:
        raise error
    return result


def give_up_when(abandoned: Callable[[], bool]) -> None:
    """From now on, this thread's calls are stopped as soon as `abandoned` is true."""
    _local.abandoned = abandoned


def dismiss() -> None:
    """End this thread's helper, if it has one."""
    if (helper := vars(_local).pop("helper", None)) in _helpers:
        helper.stop()


@atexit.register
def _stop_helpers() -> None:
    for helper in list(_helpers):
        helper.stop()


@contextmanager
def time_limit(seconds: float, clock: str = "wall") -> Iterator[None]:
    """In a helper: end the process if the block outlasts this, not counting compilation."""
    global _deadline
    now = jit.cpu_clock if clock == "cpu" else jit.clock
    _deadline = now, now() + seconds
    try:
        yield
    finally:
        _deadline = _NO_DEADLINE


def serve(parent: int) -> None:
    logging.basicConfig(format="asel: %(message)s")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not be taken for an answer
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, args = pickle.load(sys.stdin.buffer)
            try:
                answer: tuple[Exception | None, Any] = None, function(*args)
            except (InputError, OSError, MemoryError) as error:
                answer = error, None
            except Exception as error:
                import traceback

                answer = RuntimeError("".join(traceback.format_exception(error))), None
            answers.write(pickle.dumps(answer))
            answers.flush()
    os._exit(0)


def _watch(parent: int) -> None:
    """Kernels release the interpreter's lock, so this runs even while one does."""
    while os.getppid() == parent:
        now, deadline = _deadline
        if now() > deadline:
            os._exit(_OUT_OF_TIME)
        time.sleep(_WATCH_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
