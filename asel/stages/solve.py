"""asel-solve: which runs to make, and their rows in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from asel import problems, seeds
from asel.errors import InputError
from asel.io.columns import Row
from asel.running import resuming, reuse
from asel.running.jobs import UNREAD, Job, RunSetup, Steps, run
from asel.running.parallel import Pool
from asel.tables.instances import Entry


def run_in_order(jobs: Sequence[Job], setup: RunSetup, pool: Pool, resume: str | None) -> Iterator[resuming.Batch]:
    journal = resuming.Journal("runs")
    kept, unasked = ({}, []) if resume is None else reuse.finished(jobs, setup, resume, journal)

    def work(numbers: list[int]) -> Iterator[tuple[int, list[Row]]]:
        return pool.as_finished(run, [(jobs[number], setup) for number in numbers], threads=True)

    return resuming.in_order([job.entry.instance for job in jobs], kept, unasked, work, journal)


def each_alone(entries: Sequence[Entry], algorithms: Sequence[str]) -> list[tuple[Entry, Steps]]:
    """Every algorithm on every instance; with none named, those of the instance's problem."""
    return [
        (entry, ((name, None),))
        for entry in entries
        for name in dict.fromkeys(algorithms or problems.get(entry.problem).portfolio)
    ]


def picked(entries: Sequence[Entry], picks: Mapping[str, Steps], source: str) -> list[tuple[Entry, Steps]]:
    if missing := [entry.instance for entry in entries if entry.instance not in picks]:
        raise InputError(f'{"stdin" if source == "-" else source}: has no pick for the instance "{missing[0]}"')
    return [(entry, picks[entry.instance]) for entry in entries]


def plan(schedules: Sequence[tuple[Entry, Steps]], repetitions: int, setup: RunSetup) -> list[Job]:
    """The jobs in output order. Names are checked here, so that a slip shows before hours of work."""
    if setup.objective == "time" and setup.limit is None:
        raise InputError("--objective time needs a --limit")
    present = {entry.problem for entry, _ in schedules} & problems.MODULES.keys()
    for name in dict.fromkeys(name for _, steps in schedules for name, _ in steps if name not in setup.commands):
        if not present:
            raise InputError(f'"{name}" is not built in for these instances; define it with --command')
        if setup.objective.startswith("max"):
            raise InputError(f"{name} minimises a cost, so --objective {setup.objective} does not apply to it")
        for problem in [each for each in present if problems.get(each).has_algorithm(name)] or sorted(present):
            problems.algorithm(problem, name)
    return [
        Job(entry, steps, repetition, seeds.derive(setup.seed, entry.instance, repetition))
        for entry, steps in schedules
        for repetition in range(1, repetitions + 1)
    ]


def refusing_bad_files(batches: Iterable[resuming.Batch], *, at_once: bool) -> Iterator[resuming.Batch]:
    """A file that cannot be read is bad input. Among others it costs only its own rows, and is refused at the end."""
    causes: dict[str, None] = {}
    for rows, upcoming in batches:
        causes |= {row["note"]: None for row in rows if row["fingerprint"] == UNREAD}
        if causes and at_once:
            raise InputError(next(iter(causes)))
        yield rows, upcoming
    if causes:
        others = f", like those on {len(causes) - 1} more bad files" if len(causes) > 1 else ""
        raise InputError(f"{next(iter(causes))} (the table is whole; the runs on this file are crashes{others})")
