"""Which column of someone else's table plays which role: as the flags say, or where nothing else could be meant."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from asel.errors import InputError
from asel.io import numerals
from asel.io.columns import Text
from asel.io.csv_reader import fold
from asel.io.sheet import Sheet

_MOST_LISTED = 12

MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", "–", "—")
INFINITE = ("inf", "+inf", "-inf", "infinity", "-infinity")
_INSTANCE = ("instance", "instances", "instance_id", "instance_name")
# What pandas and R call the column of row numbers, also after reading it back and saving it again.
_ROW_NUMBERS = re.compile(r"|unnamed:_\d+(\.\d+)?|\.\.\.\d+|x(\.\d+)?|index|level_0")
_SUMMARY = re.compile(
    r"(#_?|(grand|geo\w*|arithmetic|number|num|no)\.?_(of_)?)?"
    r"(totals?|(geo)?mean|average|avg|median|overall|summary|std|stdev|(un)?solved|timeouts|wins|par_?(1|2|10))"
    r"(_(time|score|solved|gap|\(.*\)))?[.:]?"
)
_SUMMARY_IF_LAST = ("sum", "min", "max", "best", "count", "all", "score", "rank")  # elsewhere, likely an instance


@dataclass(frozen=True)
class Flags:
    """What the user says about a table. Each field is the flag of that name."""

    instance: Sequence[str] = ()
    algorithm: Sequence[str] = ()
    measure: str | None = None
    status: Sequence[str] = ()
    solved: Sequence[str] = ()
    reference: str | None = None
    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    missing: str | None = None
    objective: str | None = None
    limit: float | None = None


def listed(names: Iterable[str]) -> str:
    quoted = [f'"{name[:40]}"' for name in names]
    more = len(quoted) - _MOST_LISTED
    return ", ".join(quoted[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def matching(names: Iterable[str], globs: Sequence[str]) -> list[str]:
    return [name for name in names if name in globs or any(fnmatchcase(fold(name), fold(glob)) for glob in globs)]


def has_numbers(column: Text) -> bool:
    return any(map(numerals.is_number, column.names))


def blanked(column: Text, words: Iterable[str]) -> Text:
    """With these words, in any case, as empty cells."""
    unwanted = set(words)
    return column.renamed(["" if cell.lower() in unwanted else cell for cell in column.names])


class Roles:
    """Hands out a table's columns, each once, and keeps the account that `report` gives."""

    def __init__(self, table: Sheet, drop: Sequence[str] = ()) -> None:
        self.table = table
        dropped = matching(table.columns, drop)
        self.free = [name for name in table.columns if name not in dropped]
        self.taken: dict[str, list[str]] = {}
        self.remarks: list[str] = []

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.table.source}: {cause}")

    def take(self, role: str, names: Sequence[str]) -> None:
        if names:
            self.taken[role] = [*self.taken.get(role, ()), *names]
            gone = set(names)
            self.free = [name for name in self.free if name not in gone]

    def take_flagged(self, role: str, names: Sequence[str | None]) -> None:
        for name in (name for name in names if name is not None):
            if (found := self.table.find(name)) not in self.free:
                raise self.refusal(f'has no column "{name}" for --{role}; it can be one of {listed(self.free)}')
            self.take(role, [found])

    def take_globs(self, role: str, globs: Sequence[str]) -> None:
        self.take(role, matching(self.free, globs))
        if globs and role not in self.taken:
            raise self.refusal(f"--columns matches none of {listed(self.free)}")

    def take_named(self, role: str, *others: str, fits: Callable[[Text], bool] = lambda _: True) -> None:
        """The column that is called as the role is, or else the one column that has one of the `others` names."""
        if role in self.taken:
            return
        found = self.called(role) or [name for name in self.called(*others) if fits(self.table.text(name))]
        if len(found) > 1:
            cure = f"choose with --{role}" if hasattr(Flags, role) else "leave one out with --drop"
            raise self.refusal(f"{listed(found)} could each be the {role}; {cure}")
        self.take(role, found)

    def called(self, *names: str) -> list[str]:
        return [name for name in self.free if fold(name) in names]

    def text(self, role: str, *, required: bool = False) -> Text:
        """Several columns are joined with a slash."""
        parts = [self.table.text(name, required=required) for name in self.taken.get(role, ())]
        if len(parts) > 1:
            return Text.of(map("/".join, zip(*(part.tolist() for part in parts), strict=True)))
        return parts[0] if parts else Text.filled("", len(self.table))

    def take_named_instance(self) -> None:
        self.take_named(*_INSTANCE)

    def instance(self) -> Text:
        """Unless a flag or its name gave the instance away, it is the first column that has no other role."""
        self.take_named_instance()
        counters = [name for name in self.free if self._numbers_the_rows(name)]
        self.free = [name for name in self.free if name not in counters]
        if "instance" not in self.taken:
            self.take("instance", [self._first_column(counters)])
        instance = self.text("instance", required=True)
        if not any(map(self.table.has, ("objective", "feature_seconds"))):  # asel's own tables have no such rows
            self._reject_summaries(instance)
        return instance

    def _reject_summaries(self, instance: Text) -> None:
        summaries = [name for name in instance.names if _SUMMARY.fullmatch(fold(name))]
        if fold(instance.at(-1)).rstrip(":") in _SUMMARY_IF_LAST:
            summaries.append(instance.at(-1))
        self.table.reject(
            instance.isin(*summaries),
            lambda row: f'"{instance.at(row)}" looks like a summary, not an instance; remove or rename that row',
        )

    def _numbers_the_rows(self, name: str) -> bool:
        cells = self.table.text(name).names
        if not _ROW_NUMBERS.fullmatch(fold(name)) or not all(map(str.isdecimal, cells)):
            return False
        if name[:1].isalpha() and ":" not in name:  # a solver or a feature may have such a name too
            first = name == next(iter(self.table.columns)) or name == "X"
            start = 0 if cells[0] == "0" else 1
            return first and cells == [str(start + row) for row in range(len(self.table))]
        return True

    def _first_column(self, counters: list[str]) -> str:
        if not self.free:
            raise self.refusal("has no column left that could name the instances; choose one with --instance")
        name = self.free[0]
        cells = self.table.text(name).names
        if name and not counters and any(map(numerals.is_number, self.table.columns)):
            raise self.refusal("has numbers where its header should be; add a row of names, or give --instance")
        given = filter(None, blanked(self.table.text(name), MISSING).names)
        if not all(map(numerals.is_number, given)):
            return name
        if counters and not all(map(str.isdecimal, cells)):  # fractions name nothing, so the row numbers do
            return counters[0]
        identifies = re.search(r"(^|_)(id|name|no|task|problem|file|benchmark|dataset)$", fold(name))
        if counters or not (identifies and all(map(str.isdecimal, cells))):
            raise self.refusal(f'cannot tell what names the instances; choose with --instance, such as "{name}"')
        return name

    def report(self) -> None:
        used = {name for names in self.taken.values() for name in names}
        left_out = [name for name in self.table.columns if name not in used]
        own = [role for role, names in self.taken.items() if names == [role]]
        parts = [f"{role} from {listed(names)}" for role, names in self.taken.items() if role not in own]
        if own:
            parts.append(f"{', '.join(own)} as named")
        if left_out:
            parts.append(f"left out {listed(left_out)}")
        for line in filter(None, ("; ".join(parts), "; ".join(self.remarks))):
            logging.getLogger("asel").warning("%s: %s", self.table.source, line)


def check_dropped(globs: Sequence[str], names: Sequence[str], source: str) -> None:
    """A mistyped glob would leave in what the user believes to be out."""
    if idle := [glob for glob in globs if not matching(names, [glob])]:
        raise InputError(f'{source}: --drop "{idle[0]}" matches none of {listed(names)}')
