"""A helper process for each thread, so that a run can be stopped and a crash costs one row.

The helper has a session of its own and watches its parent: however that dies, the helper ends its solver and itself.
"""

import atexit
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from asel import jit
from asel.errors import InputError

Result = TypeVar("Result")

_OUT_OF_TIME = 124
_WATCH_SECONDS = 0.05
_local = threading.local()
_helpers: list[subprocess.Popen[bytes]] = []
_deadline = float("inf")


class DiedError(Exception):
    """The helper ended during a call."""

    def __init__(self, status: int) -> None:
        super().__init__(describe_exit(status))
        self.timed_out = status == _OUT_OF_TIME


def describe_exit(status: int) -> str:
    return f"ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"


def call(function: Callable[..., Result], *args: Any) -> Result:
    """function(*args), run in this thread's helper. Its exceptions are raised here."""
    helper = getattr(_local, "helper", None)
    if helper is None or helper.poll() is not None:
        # -P, because a user's own random.py in this folder must not stand in for the library's.
        start = [sys.executable, "-P", "-c", f"from asel import worker; worker.serve({os.getpid()})"]
        helper = _local.helper = subprocess.Popen(start, stdin=-1, stdout=-1, start_new_session=True)
        _helpers.append(helper)
    assert helper.stdin
    assert helper.stdout
    try:
        helper.stdin.write(pickle.dumps((function, args)))
        helper.stdin.flush()
        error, result = pickle.load(helper.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        with suppress(BrokenPipeError), helper:
            _helpers.remove(helper)
        raise DiedError(helper.wait()) from None
    except KeyboardInterrupt:
        helper.terminate()
        helper.wait()
        raise
    if error is not None:
        raise error
    return result


@atexit.register
def _stop_helpers() -> None:
    for helper in list(_helpers):
        helper.terminate()
    for helper in list(_helpers):
        helper.wait()


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """In a helper: end the process if the block outlasts this, not counting compilation."""
    global _deadline
    _deadline = jit.clock() + seconds
    try:
        yield
    finally:
        _deadline = float("inf")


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
        if jit.clock() > _deadline:
            os._exit(_OUT_OF_TIME)
        time.sleep(_WATCH_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
