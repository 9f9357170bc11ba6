"""Runs that were made elsewhere. A long table has a row for each run, a wide one a column for each algorithm."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints
from asel.errors import InputError
from asel.foreign import statuses
from asel.foreign.roles import INFINITE, MISSING, Flags, Roles, blanked, check_dropped, has_numbers, listed, matching
from asel.foreign.statuses import CRASH, FAILURES, OK, TIMEOUT
from asel.io import columns, sheet
from asel.io.columns import Columns, Text
from asel.io.csv_reader import fold
from asel.tables import runs

_OTHER_NAMES = {
    "objective": (), "family": (), "group": (), "reference": ("optimum", "best_known"), "reference_kind": (),
    "repetition": ("run",), "seed": (), "limit": ("cutoff",), "grace": (), "note": ("notes", "comment"),
}  # fmt: skip
_TIMES = ("seconds", "runtime", "time")
_VALUES = ("value", "cost", "score", "quality", "accuracy", "objective", "result")
_IMPLIED_OBJECTIVE = dict.fromkeys(_TIMES, "time") | {"cost": "min"}
_CLOCK = re.compile(r"time(?!_?(out|limit|stamp))|seconds|cpu|wall")
_NOT_NUMBERS = frozenset((*FAILURES, "unknown", *INFINITE, *MISSING, ""))
_QUANTITY = re.compile(r"[<>]?[-+\d.,:eE ]*\d ?(m?s|sec|min|h|%|\*)?")
_VIRTUAL = re.compile(r"(^|_)(vbs|virtual|oracle)|^best$")
# In a wide table, such a name may belong to something other than an algorithm. So may a name with such a word in it.
_DOUBTFUL_NAME = re.compile(
    r"opt|optimal|best|best_(known_)?(value|solution)|lb|ub|(lower_|upper_)?bound|min|max|mean|avg|average|total|"
    r"(#|n_?|num_)?(vars|variables|clauses|constraints|nodes|edges|cities|customers|jobs|dimension)|"
    r"id|fold|timeout|unnamed:.*"
)
_DOUBTFUL_WORDS = {"feature", "bks", "vbs", "virtual", "oracle", "status", "gap", "memory", *_TIMES, *_VALUES}


def read(paths: Sequence[str], flags: Flags) -> Columns:
    readings = [Roles(sheet.read([path], foreign=True), flags.drop) for path in paths or ["-"]]
    source = ", ".join(roles.table.source for roles in readings)
    found = columns.concatenate([_read_table(roles, flags) for roles in readings])
    if len(readings) > 1 and not any("repetition" in roles.taken for roles in readings):  # as with a file for each seed
        found = {**found, "repetition": _places_among_seeds(found["instance"], found["algorithm"], found["seed"])}
    names = [name for roles in readings for name in (*roles.table.columns, *roles.text("algorithm").names) if name]
    check_dropped(flags.drop, names, source)
    if flags.solved and not found["status"].isin("ok").any():
        raise InputError(f"{source}: no run has {listed(flags.solved)} in each status column; check --solved")
    for roles in readings:
        roles.report()
    absent = {"answer", *runs.MEASUREMENTS}.difference(*(roles.taken for roles in readings))
    return {name: column for name, column in found.items() if name not in {"seed", *absent}}


def _read_table(roles: Roles, flags: Flags) -> Columns:
    instance = _take_keys(roles, flags)
    long = "algorithm" in roles.taken
    objective = _take_measures(roles, flags, instance) if long else _take_algorithms(roles, flags)
    timed, table, own = objective == "time", roles.table, "objective" in roles.taken
    stated = table if own else replace(table, columns={})
    objective, sign = runs.objective_and_signs(stated, instance, flags.objective or (None if own else objective))

    # Both layouts become a cell for each run, beside the row of the table that it came from.
    names = roles.taken["measure" if long else "algorithms"]
    row, place = np.divmod(np.arange(len(table) * len(names)), len(names))
    algorithm = roles.text("algorithm", required=True) if long else Text(names, place)
    cells = Text.joined([table.text(name) for name in names])[place * len(table) + row]
    words = cells.renamed([cell.lower() if cell.lower() in _NOT_NUMBERS else "a number" for cell in cells.names])
    results = np.column_stack([_numbers(roles, name) for name in names])
    value = _numbers_of(roles, "value")[row] if timed else results.ravel()
    seconds = results.ravel() if timed else _numbers_of(roles, "seconds")[row]
    limit = np.fmin(_numbers_of(roles, "limit"), flags.limit or np.nan)
    if timed:
        table.reject(np.isnan(limit), "the objective time needs the cutoff; give it with --limit")
    elif "seconds" not in roles.taken and (results == flags.limit).any():
        raise roles.refusal("has results equal to --limit; if they are times give --objective time, or else no --limit")
    if not long and not flags.columns:
        costs = np.where(results < limit[:, None], results, np.nan) if timed else results
        _reject_virtual_best(roles, sign[instance.codes, None] * costs)

    status = statuses.stated(roles, flags, measured=~np.isnan(results[:, 0]), timed=timed)[row]
    absent = words.isin("", *MISSING) & (status == OK)
    status = np.where(status == OK, _implied_status(words, timed), status)
    if timed and "status" not in roles.taken:  # such tables record a timeout as the cutoff itself
        status[seconds == limit[row]] = TIMEOUT
    if not timed and not own:  # beside a failure, a value is a placeholder
        with_value = [OK] if flags.solved else [OK, TIMEOUT]
        value = np.where(np.isin(status, with_value), value, np.nan)
    trusted = own and not flags.limit and "grace" in roles.taken
    status, remarks = statuses.against_limit(status, value, seconds, limit[row], timed=timed, trusted=trusted)

    not_run = absent & _means_not_run(words, flags, long=long)
    absences = {
        "NA or missing results are left out as not run, unless you give --missing failed": not_run,
        "empty or missing results count as failed, unless you give --missing not-run": absent & ~not_run,
    }
    roles.remarks += remarks + statuses.counts(absences)
    found: Columns = {
        "instance": instance[row],
        "family": roles.text("family")[row],
        "group": roles.text("group")[row],
        "reference": _numbers_of(roles, "reference")[row],
        "reference_kind": roles.text("reference_kind")[row],
        "algorithm": algorithm,
        "repetition": _repetitions(roles, instance)[row],
        "seed": roles.text("seed")[row],
        "status": Text(list(runs.STATUSES), status),
        "value": value,
        "seconds": seconds,
        "limit": limit[row],
        "objective": runs.objectives(objective, sign[instance.codes[row]]),
        "note": roles.text("note")[row],
        "answer": roles.text("answer")[row],
        "grace": statuses.grace(status, seconds, limit[row]),
        **{name: _numbers_of(roles, name)[row] for name in runs.MEASUREMENTS},
    }
    kept = ~not_run & ~algorithm.isin(*matching(algorithm.names, flags.drop))
    places = replace(table, columns={})[row[kept]]
    return _checked(places, {name: column[kept] for name, column in found.items()})


def _means_not_run(words: Text, flags: Flags, *, long: bool) -> Bools:
    """Where an absent result means that nothing ran. Unless --missing says, that takes an NA in a wide table."""
    if flags.missing or long:
        return np.full(len(words), flags.missing == "not-run")
    return ~words.isin("")


def _take_keys(roles: Roles, flags: Flags) -> Text:
    """What the flags name, and then all but the results. Returns each row's instance."""
    for role in ("instance", "algorithm", "status"):
        roles.take_flagged(role, getattr(flags, role))
    roles.take_flagged("measure", [flags.measure])
    roles.take_flagged("reference", [flags.reference])
    roles.take_named_instance()
    if not flags.columns:
        roles.take_named("algorithm", "solver", "heuristic", "method", fits=_holds_names)
    elif flags.algorithm:
        raise roles.refusal("--algorithm is for a long table and --columns for a wide one; give only one")
    if "algorithm" not in roles.taken and (flags.measure or flags.status or flags.solved):
        raise roles.refusal(f"--measure, --status and --solved need --algorithm, one of {listed(roles.free)}")
    if "*" not in flags.columns:  # which means all that is left at the end
        roles.take_globs("algorithms", flags.columns)
    for role, others in _OTHER_NAMES.items():
        if role != "objective" or not has_numbers(roles.table.text("objective")):
            roles.take_named(role, *others)
    if {"algorithm", "objective"} <= roles.taken.keys() and roles.table.has("status") and roles.table.has("seconds"):
        # Only in asel's own tables: in others, these may be the status or the measure.
        for role in ("answer", *runs.MEASUREMENTS):
            roles.take_named(role)
    if "algorithm" in roles.taken and "instance" not in roles.taken and len(roles.free) > 1:
        each_once = len(roles.text("algorithm").names) == len(roles.table)
        if each_once and not any(_holds_names(roles.table.text(name)) for name in roles.free):
            raise roles.refusal("has a row for each algorithm; transpose it, or name a column with --instance")
    return roles.instance()


def _holds_names(column: Text) -> bool:
    """Mostly neither numbers, with or without a unit, nor words that stand in for one."""
    cells = [cell for cell in column.names if cell.lower() not in _NOT_NUMBERS]
    names = [cell for cell in cells if not _QUANTITY.fullmatch(cell)]
    return len(names) > len(cells) / 2


def _objective(roles: Roles, flags: Flags, implied: str | None = None) -> str:
    own = runs.objective_of(roles.table) if "objective" in roles.taken and not flags.objective else None
    if objective := flags.objective or own or implied:
        return objective
    raise roles.refusal("does not say what counts, or whether more is better; give --objective time, min or max")


def _take_measures(roles: Roles, flags: Flags, instance: Text) -> str:
    """The seconds, values and statuses of a long table. Returns the objective."""
    table = roles.table
    numeric = [
        name
        for name in roles.free
        if has_numbers(table.text(name))
        and not statuses.is_alarm(name, table.text(name))
        and (fold(name) == "result" or not statuses.STATUS_NAME.search(fold(name)))
    ]
    rivals = [
        name for name in numeric if fold(name) in (*_TIMES, *_VALUES) or not _describes(table.text(name), instance)
    ]
    sole = roles.taken.get("measure", rivals)
    implied = _IMPLIED_OBJECTIVE.get(fold(sole[0])) if len(sole) == 1 else None
    objective = _objective(roles, flags, implied)
    timed = objective == "time"
    if "measure" not in roles.taken:
        usual = _TIMES if timed else _VALUES
        found = roles.called(usual[0]) or [name for name in rivals if bool(_CLOCK.search(fold(name))) == timed]
        found = found or roles.called(*usual)[:1]
        if len(found) != 1 or fold(found[0]) not in usual:
            choices = listed(found or numeric or roles.free)
            raise roles.refusal(f"cannot tell which column counts; choose with --measure from {choices}")
        roles.take("measure", found)
    if timed:
        roles.take_named("value")
    else:
        roles.take_named(*_TIMES)
    statuses.take_statuses(roles, flags)
    algorithms = roles.text("algorithm").names
    virtual = [name for name in algorithms if _VIRTUAL.search(fold(name)) and not matching([name], flags.drop)]
    if virtual and not flags.algorithm and "objective" not in roles.taken:
        raise roles.refusal(f'"{virtual[0]}" may be a virtual best; leave it out with --drop, or give --algorithm')
    return objective


def _describes(column: Text, instance: Text) -> bool:
    """Whether instances have several runs, and the column never differs between those."""
    return len(Groups(instance.codes, column.codes).first) == len(instance.names) < len(instance)


def _take_algorithms(roles: Roles, flags: Flags) -> str:
    """The columns of results in a wide table. Returns the objective."""
    if "*" in flags.columns:
        roles.take_globs("algorithms", flags.columns)
    elif not flags.columns:
        names = [name for name in roles.free if fold(name) not in ("n", "size")]
        if not names:
            raise roles.refusal("needs a column for each algorithm, or a column of algorithms; see --algorithm")
        if texts := [name for name in names if _holds_names(roles.table.text(name))]:
            cure = "leave that out with --drop, or give its role with --algorithm or --instance"
            raise roles.refusal(f"there is text, not results, in {listed(texts)}; {cure}")
        if doubtful := _doubtful_algorithms(names):
            cure = "name the algorithms with --columns, or the others with --drop or --reference"
            raise roles.refusal(f"cannot tell whether there is an algorithm behind {listed(doubtful)}; {cure}")
        roles.take("algorithms", names)
    if "" in roles.taken["algorithms"]:
        raise roles.refusal("a column of results has no name; give it one, or leave it out with --drop ''")
    return _objective(roles, flags)


def _doubtful_algorithms(names: list[str]) -> list[str]:
    """A word that all the columns share, such as "time", casts no doubt on any one of them."""
    words = {name: set(re.findall(r"[a-z]+", name.lower())) for name in names}
    shared = set.intersection(*words.values()) - {"feature"} if len(names) > 1 else set()
    telling = _DOUBTFUL_WORDS - shared
    return [name for name in names if words[name] & telling or _DOUBTFUL_NAME.fullmatch(fold(name))]


def _reject_virtual_best(roles: Roles, costs: Floats) -> None:
    """A column that equals the best of the others in every row would become the single best."""
    costs = np.where(np.isnan(costs), np.inf, costs)
    wins = np.isclose(costs, costs.min(axis=1, keepdims=True), rtol=1e-9, atol=0)
    always = np.flatnonzero(wins.all(axis=0))
    others_match = np.delete(wins, always, axis=1).any(axis=1).all()
    if len(always) and others_match:
        name = roles.taken["algorithms"][always[0]]
        cure = "leave it out with --drop, take it as --reference, or list it in --columns if it is an algorithm"
        raise roles.refusal(f'"{name}" equals the best of the other columns in every row, like a virtual best; {cure}')


def _numbers(roles: Roles, name: str) -> Floats:
    """NaN where a word stands in for the number."""
    return replace(roles.table, columns={name: blanked(roles.table.text(name), _NOT_NUMBERS)}).numbers(name)


def _numbers_of(roles: Roles, role: str) -> Floats:
    return _numbers(roles, roles.taken[role][0]) if role in roles.taken else np.full(len(roles.table), np.nan)


def _implied_status(words: Text, timed: bool) -> Ints:
    """A word in place of a result is its status, and no result at all is a failure."""
    meanings = FAILURES | {"a number": "ok"}
    status = words.renamed([meanings.get(word, "") for word in words.names]).positions(runs.STATUSES)
    return np.where(status < 0, TIMEOUT if timed else CRASH, status)


def _repetitions(roles: Roles, instance: Text) -> Ints:
    if "repetition" in roles.taken:
        return roles.table.integers(roles.taken["repetition"][0], default=1)
    return _places_among_seeds(instance, roles.text("algorithm"), roles.text("seed"))


def _places_among_seeds(instance: Text, algorithm: Text, seed: Text) -> Ints:
    """Each run's place among its pair's seeds, from 1. A seed that comes twice keeps its number."""
    seed_rank = np.argsort(np.argsort(seed.names))[seed.codes]
    pair_start = Groups(instance.codes, algorithm.codes).of_row * len(seed.names)
    distinct, rank = np.unique(pair_start + seed_rank, return_inverse=True)
    return rank - np.searchsorted(distinct, pair_start) + 1


def _checked(places: sheet.Sheet, found: Columns) -> Columns:
    """`places` has, for each run, the line that it came from."""
    if not len(places):
        raise InputError(f"{places.source}: has no results")
    instance, algorithm = found["instance"], found["algorithm"]
    places.reject_repeats(
        [instance.codes, algorithm.codes, found["repetition"]],
        lambda row: f'the run of "{algorithm.at(row)}" on "{instance.at(row)}"',
        cure="; name the columns that tell them apart with --instance or --algorithm",
    )
    places.reject(found["seconds"] < 0, "a time is negative; for a failed run, write timeout or crash")
    places.reject(found["limit"] <= 0, "the limit is not positive")
    return found
