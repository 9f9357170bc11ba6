"""Running tasks on several cores or a Dask cluster, through joblib."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from asel.errors import InputError, import_extra

Result = TypeVar("Result")


@dataclass(frozen=True)
class Pool:
    jobs: int = 1
    scheduler: str | None = None

    def as_finished(
        self, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], *, threads: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """(the task's number, its result) for each task. `threads` suits tasks that only wait for a process."""
        if self.scheduler is None and min(self.jobs, len(tasks)) <= 1:
            yield from ((number, function(*task)) for number, task in enumerate(tasks))
            return
        import joblib

        calls = (joblib.delayed(_numbered)(number, function, task) for number, task in enumerate(tasks))
        if self.scheduler is None:
            backend = "threading" if threads else "loky"
            yield from _drain(joblib.Parallel(min(self.jobs, len(tasks)), backend, "generator_unordered")(calls))
            return
        try:
            client = import_extra("distributed", "cluster").Client(self.scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {self.scheduler}: no Dask scheduler answers there: {error}") from None
        with client, joblib.parallel_config("dask", wait_for_workers_timeout=24 * 3600):
            # One task a batch, so that each row is reported when it ends; enough in flight for a cluster that grows.
            client.wait_for_workers(1)
            yield from _drain(joblib.Parallel(-1, None, "generator_unordered", batch_size=1, pre_dispatch=1024)(calls))

    def map(
        self, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], *, threads: bool = False
    ) -> Iterator[Result]:
        """The results in the order of the tasks."""
        waiting: dict[int, Result] = {}
        due = 0
        for number, result in self.as_finished(function, tasks, threads=threads):
            waiting[number] = result
            while due in waiting:
                yield waiting.pop(due)
                due += 1


def _numbered(number: int, function: Callable[..., Result], task: tuple[Any, ...]) -> tuple[int, Result]:
    return number, function(*task)


def _drain(results: Iterator[Result]) -> Iterator[Result]:
    import warnings

    # joblib warns when its results are abandoned, as they are on a closed pipe or bad input.
    warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning, "joblib")
    return results
