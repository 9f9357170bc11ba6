"""asel-featurize: a row of features for each instance, in order, and none computed twice."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from asel import __version__, problems
from asel.errors import InputError
from asel.io import columns, sheet
from asel.io.columns import Row
from asel.running import describing, fingerprints, resuming, worker
from asel.running.describing import FeatureSetup
from asel.running.parallel import Pool
from asel.tables import features
from asel.tables.instances import Entry

_log = logging.getLogger("asel")


def run_in_order(
    entries: Sequence[Entry], setup: FeatureSetup, pool: Pool, resume: str | None
) -> Iterator[resuming.Batch]:
    """Each instance's row, kept from `resume` if it still holds."""
    journal, number_of = resuming.Journal("features"), {entry.instance: number for number, entry in enumerate(entries)}
    table, journals = resuming.earlier_rows(resume, _typed_rows, journal, lambda row: row["instance"] in number_of)
    kept: dict[int, list[Row]] = {}
    for row in chain(table, *journals):
        if (number := number_of.get(row["instance"])) is not None and _still_valid(row, entries[number], setup):
            kept.setdefault(number, [row])
    settings = _settings(setup, failed=False)
    described = [row for row in table if not row.get("note") and row["fingerprint"].endswith(settings)]
    unasked = [row for row in described if row["instance"] not in number_of]
    if resume is not None:
        _log.warning("kept %d finished rows; %d to compute", len(kept) + len(unasked), len(entries) - len(kept))

    def work(numbers: list[int]) -> Iterator[tuple[int, list[Row]]]:
        return pool.as_finished(_run, [(entries[number], setup) for number in numbers], threads=True)

    known = dict.fromkeys(name for rows in kept.values() for row in rows for name in row)
    batches = resuming.in_order(list(number_of), kept, unasked, work, journal)
    return (([dict.fromkeys(known) | row for row in rows], upcoming) for rows, upcoming in batches)


def once_described(batches: Iterable[resuming.Batch], entries: Sequence[Entry]) -> Iterator[resuming.Batch]:
    """Hold the rows back until one of each problem shows its features' names, and warn of the rows that failed."""
    entry_of, held = {entry.instance: entry for entry in entries}, []
    unseen = {entry.problem for entry in entries if entry.problem in problems.MODULES} or {entries[0].problem}
    for rows, upcoming in batches:
        held += rows
        described = [row["instance"] for row in rows if not row.get("note")]
        unseen -= {entry_of[name].problem for name in described if name in entry_of}
        if unseen and upcoming is not None:
            continue
        failures = [_failure(row, entry_of[row["instance"]]) for row in held if row.get("note")]
        if len(failures) == len(entries) and set(column_names(held)) <= set(features.RESERVED):
            raise InputError(failures[0] + ("; no instance got any features" if len(entries) > 1 else ""))
        for failure in failures:
            _log.warning("%s; its features are missing", failure)
        yield held, upcoming
        held = []


def _failure(row: Row, entry: Entry) -> str:
    return row["note"] if row["note"].startswith(entry.path) else f"{entry.path}: {row['note']}"


def column_names(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    found = dict.fromkeys(name for row in rows for name in row if name not in features.RESERVED)
    return ["instance", "feature_seconds", "presolved", *found, "inapplicable", "note", "fingerprint"]


def _typed_rows(table: sheet.Sheet) -> list[Row]:
    if not len(table):
        return []
    texts = {name: table.text(name) for name in ("inapplicable", "note", "fingerprint")}
    return columns.to_rows({**features.parse(table).to_columns(), **texts})


def _settings(setup: FeatureSetup, *, failed: bool) -> str:
    """A row that failed holds only under the same limits."""
    built_in = setup.feature_set and (setup.feature_set, __version__)
    own = [command.fingerprint for command in setup.commands]
    return fingerprints.of_settings(built_in, own, setup.seed, (setup.limit, setup.memory) if failed else None)


def _fingerprint(entry: Entry, setup: FeatureSetup, row: Row) -> str:
    if setup.feature_set == "text" and not setup.commands:  # they take less time than a digest of a large file
        contents = fingerprints.of_settings(fingerprints.version(Path(setup.folder, entry.path)))
    else:
        contents = fingerprints.of_contents(setup.folder, entry.path)
    return f"{contents}-{_settings(setup, failed=bool(row.get('note')))}"


def _still_valid(row: Row, entry: Entry, setup: FeatureSetup) -> bool:
    return row["fingerprint"] == _fingerprint(entry, setup, row)


def _run(entry: Entry, setup: FeatureSetup) -> list[Row]:
    """The instance's row. A failure leaves features empty and says why in `note`."""
    try:
        row = worker.call(describing.compute, entry, setup)
    except InputError as error:
        row = {"note": str(error)}
    except worker.DiedError as error:
        stopped = {"feature_seconds": setup.limit, "note": "stopped at the limit"}
        row = stopped if error.timed_out else {"note": str(error)}
    return [{"instance": entry.instance, "presolved": 0, **row, "fingerprint": _fingerprint(entry, setup, row)}]
