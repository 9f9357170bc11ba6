"""Running tasks on several cores or on a Dask cluster. Either way each runs in a helper process, which ends with us."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from asel.errors import InputError, import_extra
from asel.running import worker

Result = TypeVar("Result")
Tasks = Sequence[tuple[Any, ...]]

_MOST_SUBMITTED = 1024  # enough for a cluster that grows
_PATIENCE_SECONDS = 3


@dataclass(frozen=True)
class Pool:
    jobs: int = 1
    scheduler: str | None = None

    def as_finished(
        self, function: Callable[..., Result], tasks: Tasks, *, threads: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """(the task's number, its result) for each task. `threads` suits tasks that only wait for a process."""
        if self.scheduler is None and min(self.jobs, len(tasks)) <= 1:
            return ((number, function(*task)) for number, task in enumerate(tasks))
        work = function if threads else partial(_in_helper, function)
        if self.scheduler is None:
            return _on_threads(work, tasks, min(self.jobs, len(tasks)))
        return _on_cluster(work, tasks, self.scheduler)

    def map(self, function: Callable[..., Result], tasks: Tasks, *, threads: bool = False) -> Iterator[Result]:
        """The results in the order of the tasks."""
        waiting: dict[int, Result] = {}
        due = 0
        for number, result in self.as_finished(function, tasks, threads=threads):
            waiting[number] = result
            while due in waiting:
                yield waiting.pop(due)
                due += 1


def _in_helper(function: Callable[..., Result], *args: Any) -> Result:
    try:
        return worker.call(function, *args)
    except worker.DiedError as error:
        raise InputError(f"a helper process died ({error}); if memory ran out, use fewer --jobs") from None


def _on_threads(work: Callable[..., Result], tasks: Tasks, count: int) -> Iterator[tuple[int, Result]]:
    numbers, abandoned = iter(range(len(tasks))), threading.Event()
    finished: queue.SimpleQueue[tuple[int, Result] | BaseException] = queue.SimpleQueue()

    def take_tasks() -> None:
        worker.give_up_when(abandoned.is_set)
        try:
            while not abandoned.is_set() and (number := next(numbers, None)) is not None:
                finished.put((number, work(*tasks[number])))
        except BaseException as error:
            finished.put(error)
        worker.dismiss()

    for _ in range(count):
        threading.Thread(target=take_tasks, daemon=True).start()
    try:
        for _ in tasks:
            if isinstance(outcome := finished.get(), BaseException):
                raise outcome
            yield outcome
    finally:
        abandoned.set()


def _on_cluster(work: Callable[..., Result], tasks: Tasks, address: str) -> Iterator[tuple[int, Result]]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there: {error}") from None
    unsubmitted, running = enumerate(tasks), set[Any]()
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with client:
        for _ in tasks:
            for number, task in islice(unsubmitted, _MOST_SUBMITTED - len(running)):
                # In a partial, because Dask would search the arguments for tasks of its own.
                future = client.submit(partial(_until_cancelled, number, work, task), pure=False, priority=-number)
                future.add_done_callback(finished.put)
                running.add(future)
            running.remove(future := _next_finished(finished, client, address))
            if future.cancelled() or isinstance(future.exception(), distributed.KilledWorker):
                raise InputError(f"--scheduler {address}: the scheduler is gone, or a task's workers keep dying")
            yield future.result()


def _next_finished(finished: queue.SimpleQueue[Any], client: Any, address: str) -> Any:
    had_workers = True
    while True:
        try:
            return finished.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                logging.getLogger("asel").warning("--scheduler %s has no worker; waiting for one", address)
            had_workers = has_workers


def _until_cancelled(number: int, work: Callable[..., Result], task: tuple[Any, ...]) -> tuple[int, Result]:
    """On a Dask worker, which marks the task of a client that has left as cancelled but does not stop it."""
    here = import_extra("distributed", "cluster").get_worker()
    state = here.state.tasks[here.get_current_task()]
    worker.give_up_when(lambda: state.state == "cancelled")
    return number, work(*task)
