"""asel-solve: which runs to make, their rows in order, and a summary of how they ended."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from asel import problems, seeds
from asel.errors import InputError
from asel.io.columns import Row
from asel.running import inputs, jobs, resuming, reuse
from asel.running.jobs import Job, RunSetup
from asel.running.parallel import Pool
from asel.running.portfolio import Portfolio
from asel.tables.instances import Entry
from asel.tables.predictions import Picks
from asel.tables.runs import STATUSES

_LONG_ENOUGH_SECONDS = 0.2  # for a run's share of a CPU to mean something
_STARVED_SHARES = 0.02, 0.75  # of a CPU; a run that has even less is waiting, not starved
_MANY_STARVED = 0.1


def read_entries(paths: Sequence[str], algorithms: Sequence[str], portfolio: Portfolio) -> list[Entry]:
    """`algorithms` are those that were named. With a portfolio, a name that it lacks is refused later, as a slip."""
    built_in = not portfolio.solvers or not set(algorithms) <= portfolio.solvers.keys()
    entries = inputs.read(paths, built_in=built_in, suffixes=portfolio.suffixes)
    for entry in entries if built_in and not portfolio.source else ():
        inputs.require_built_in(entry)
    return entries


def plan(
    entries: Sequence[Entry], algorithms: Sequence[str], picks: Picks | None, *, repetitions: int, seed: int
) -> list[Job]:
    """The jobs in output order: each core's picks, or else each algorithm alone, by default its problem's."""
    planned = []
    for entry in entries:
        if picks is None:
            names = dict.fromkeys(algorithms or problems.get(entry.problem).portfolio)
            schedules, paid = [[(name, math.inf)] for name in names], 0.0
        elif entry.instance in picks.schedules:
            schedules, paid = picks.schedules[entry.instance], picks.feature_seconds[entry.instance]
        else:
            raise InputError(f'{picks.source}: has no pick for the instance "{entry.instance}"')
        planned += [
            Job(entry, steps, repetition, seed=seeds.derive(seed, entry.instance, repetition), paid=paid)
            for steps in schedules
            for repetition in range(1, repetitions + 1)
        ]
    return planned


def run_in_order(
    planned: Sequence[Job], setup: RunSetup, pool: Pool, resume: str | None, retry: Sequence[str]
) -> Iterator[resuming.Batch]:
    names = list(dict.fromkeys(name for job in planned for name, _ in job.steps))
    jobs.check_algorithms(names, [job.entry for job in planned], setup.portfolio)
    if setup.portfolio.source:
        setup.portfolio.announce(names)
    journal = resuming.Journal("runs")
    kept, unasked = ({}, []) if resume is None else reuse.finished(planned, setup, resume, retry, journal)

    def work(numbers: list[int]) -> Iterator[tuple[int, list[Row]]]:
        return pool.as_finished(jobs.run, [(planned[number], setup) for number in numbers], threads=True)

    return resuming.in_order([job.entry.instance for job in planned], kept, unasked, work, journal)


@dataclass
class Summary:
    """Of the rows that have passed through `watch`."""

    notes: dict[str, Counter[str]] = field(default_factory=lambda: {status: Counter() for status in STATUSES})
    cpu_shares: list[float] = field(default_factory=list)
    unreadable: dict[str, None] = field(default_factory=dict)

    def watch(self, batches: Iterable[resuming.Batch], *, single_file: bool) -> Iterator[resuming.Batch]:
        """A file that cannot be read is bad input. Among others it costs only its own rows, and is refused last."""
        for rows, upcoming in batches:
            for row in rows:
                self._add(row)
            if self.unreadable and single_file:
                raise InputError(next(iter(self.unreadable)))
            yield rows, upcoming
        if self.unreadable:
            others = f", like those on {len(self.unreadable) - 1} more bad files" if len(self.unreadable) > 1 else ""
            cause = next(iter(self.unreadable))
            raise InputError(f"{cause} (the table is whole; the runs on this file are crashes{others})")

    def _add(self, row: Row) -> None:
        self.notes[row["status"]][row["note"] or ""] += 1
        if row["fingerprint"] == jobs.UNREAD:
            self.unreadable[row["note"]] = None
        if (row.get("wall_seconds") or 0) >= _LONG_ENOUGH_SECONDS:
            self.cpu_shares.append((row["cpu_seconds"] or 0) / row["wall_seconds"])

    def lines(self, clock: str) -> Iterator[str]:
        counts = {status: notes.total() for status, notes in self.notes.items() if notes}
        total = sum(counts.values())
        listed = ", ".join(f"{count} {status}" for status, count in counts.items())
        yield f"{total} {'run' if total == 1 else 'runs'}: {listed}"
        for status in counts:
            [(note, count)] = self.notes[status].most_common(1)
            if status != "ok" and note:
                yield f"  {status}, {count} of {counts[status]}: {note}"
        least, most = _STARVED_SHARES
        starved = sum(least < share < most for share in self.cpu_shares)
        if clock == "wall" and starved > _MANY_STARVED * len(self.cpu_shares):
            yield (
                f"warning: {starved} runs were starved of CPU: they got under {most:.0%} of a core, so their times "
                "are too long; use fewer --jobs, a quiet machine or --clock cpu"
            )
