"""Compiled kernels: numba, loaded on first use, cached on disk, and kept off the clock."""

import functools
import hashlib
import inspect
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from asel.io import files

Function = TypeVar("Function", bound=Callable[..., Any])
Random = NDArray[np.uint64]
signed = cast(Callable[[Any], int], np.int64)  # in a kernel, int() would leave an unsigned number unsigned


class _Stopwatch:
    """Seconds that stand still while a kernel loads or compiles."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        # The seconds left out, and when the pause now under way began; one tuple, as another thread reads it.
        self.state: tuple[float, float | None] = (0.0, None)

    def __call__(self) -> float:
        left_out, since = self.state
        return (since or self.now()) - left_out

    @contextmanager
    def paused(self) -> Iterator[None]:
        left_out, began = self.state[0], self.now()
        self.state = (left_out, began)
        try:
            yield
        finally:
            self.state = (left_out + self.now() - began, None)


clock, cpu_clock = _Stopwatch(time.perf_counter), _Stopwatch(time.process_time)


class _Kernel:
    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.signature = inspect.signature(function)
        self.inline = inline
        self.loaded = False

    @functools.cached_property
    def dispatcher(self) -> Any:
        import numba

        _announce_compiling()
        _let_kernels_call_kernels()
        folder = _cache_folder()
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
        try:
            # _nrt is private, but reference counting makes annealing 2 to 4 times slower, and 2-opt 1.5 times.
            options = {"nogil": True, "error_model": "numpy", "_nrt": False}
            dispatcher = numba.njit(cache=folder is not None, forceinline=self.inline, **options)(self.function)
        finally:
            numba.config.CACHE_DIR = users_folder
        # Private too: numba has no setting that lets a kernel run when a full disk keeps it from being cached.
        dispatcher._cache.save_overload = _ignoring_disk_errors(dispatcher._cache.save_overload)
        return dispatcher

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if keywords:
            args = self.signature.bind(*args, **keywords).args
        if not self.loaded:
            with clock.paused(), cpu_clock.paused():
                import numba

                self.dispatcher.compile(tuple(map(numba.typeof, args)))
            self.loaded = True
        return self.dispatcher(*args)


def _ignoring_disk_errors(save: Callable[..., None]) -> Callable[..., None]:
    def try_to_save(*args: Any) -> None:
        with suppress(OSError):
            save(*args)

    return try_to_save


def kernel(function: Function) -> Function:
    """Compile a function of numbers, arrays and named tuples of them. It allocates nothing: its wrapper does."""
    return cast(Function, _Kernel(function, inline=False))


def inline(function: Function) -> Function:
    """A kernel so small that it belongs inside its callers' loops."""
    return cast(Function, _Kernel(function, inline=True))


@functools.cache
def _let_kernels_call_kernels() -> None:
    """numba would compile a callee anew for each constant that it is passed, which takes 40% longer."""
    from numba import extending, types

    class Callee(types.Dispatcher):
        def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
            keywords = {name: types.unliteral(kind) for name, kind in dict(keywords).items()}
            return super().get_call_type(context, tuple(map(types.unliteral, args)), keywords)

    extending.register_model(Callee)(extending.models.OpaqueModel)
    extending.typeof_impl.register(_Kernel)(lambda callee, context: Callee(callee.dispatcher))


@functools.cache
def _cache_folder() -> Path | None:
    """numba notices a change to a kernel's own file but not to those it calls, so key the cache by them all."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    digest = hashlib.sha256(b"".join(source for source in sources if b"@jit." in source or b"@inline" in source))
    return files.cache_folder(f"kernels-{digest.hexdigest()[:16]}")


@functools.cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, compiling: Any) -> None:
            if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("asel."):
                self.said = True
                logging.getLogger("asel").warning("compiling kernels for their first use; this happens once")

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


def random_state(seed: int) -> Random:
    return np.array([seed % 2**64], np.uint64)


@inline
def uniform(state: Random) -> float:
    """The next SplitMix64 draw, in [0, 1): numpy's generators cost more to call than an annealing move."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inline
def below(state: Random, bound: int) -> int:
    return int(uniform(state) * bound)
