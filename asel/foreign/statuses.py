"""How runs that were made elsewhere ended: from their status words, their results and their limit."""

import re

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.foreign.roles import Flags, Roles, has_numbers, listed
from asel.io.columns import Text
from asel.io.csv_reader import fold
from asel.tables.runs import STATUSES

OK, TIMEOUT, CRASH = map(STATUSES.index, ("ok", "timeout", "crash"))
FAILURES = {name: name for name in STATUSES[1:]} | {
    "to": "timeout", "t/o": "timeout", "oom": "memout", "mo": "memout", "error": "crash", "failed": "crash",
    "fail": "crash", "other": "crash", "not_applicable": "skipped",
}  # fmt: skip
_SUCCESSES = ("ok", "solved", "success", "optimal", "sat", "unsat", "satisfiable", "unsatisfiable")
_TRUE, _FALSE = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")
STATUS_NAME = re.compile(
    r"status|result|outcome|verdict|answer|solved|success|exit|ret(urn)?_?code|^rc$|terminat|timed_?out|valid$|correct$"
)
_TELLING_WORD = re.compile(r"(unknown|true|false|(time|mem)\w*.?(out|limit)|out of memory)\b")
# A solver that is stopped at its limit needs a moment to print its answer.
_GRACE_SHARE, _GRACE_SECONDS = 0.1, 1.0


def is_alarm(name: str, column: Text) -> bool:
    """As runsolver's TIMEOUT and MEMOUT: called after a failure, and true where that happened."""
    return fold(name) in FAILURES and all(cell.lower() in (*_TRUE, *_FALSE, "") for cell in column.names)


def _may_be_status(name: str, column: Text) -> bool:
    if is_alarm(name, column):
        return False
    if STATUS_NAME.search(fold(name)) or (fold(name) in FAILURES and not has_numbers(column)):
        return True
    return any(word in FAILURES or _TELLING_WORD.match(word) for word in map(str.lower, column.names))


def take_statuses(roles: Roles, flags: Flags) -> None:
    """No column that may tell of a failure is left out unasked, as its runs would pass for successes."""
    if "objective" in roles.taken:  # one of asel's own tables
        roles.take_named("status")
    if "status" not in roles.taken:
        found = [name for name in roles.free if _may_be_status(name, roles.table.text(name))]
        if len(found) > 1:
            raise roles.refusal(f"{listed(found)} could each say how a run ended; choose with --status")
        roles.take("status", found)
    roles.take("status", [name for name in roles.free if is_alarm(name, roles.table.text(name))])
    if flags.solved and "status" not in roles.taken:
        raise roles.refusal(f"--solved needs a status; choose with --status from {listed(roles.free)}")


def stated(roles: Roles, flags: Flags, measured: Bools, timed: bool) -> Ints:
    """Each row's status by its status columns. A run succeeded only if all of them say so."""
    status = np.full(len(roles.table), OK)
    for name in roles.taken.get("status", ()):
        column = roles.table.text(name)
        meanings = _meanings(roles, name, flags, timed)
        said = column.renamed([meanings.get(word.lower(), "") for word in column.names]).positions(STATUSES)
        if (doubtful := (said < 0) & measured & (status == OK)).any():
            words = listed(column[doubtful].compact().names)
            cure = "list the words of success with --solved, or leave the column out with --drop"
            roles.table.reject(doubtful, f'cannot tell whether {words} in "{name}" means success; {cure}')
        if (failed := said > OK).any():
            roles.remarks.append(f'not taken for success in "{name}": {listed(column[failed].compact().names)}')
        status = np.where(status == OK, np.maximum(said, OK), status)
    return status


def _meanings(roles: Roles, name: str, flags: Flags, timed: bool) -> dict[str, str]:
    """The status for each word of a column that can mean only one thing."""
    column = roles.table.text(name)
    if is_alarm(name, column):
        return dict.fromkeys(_TRUE, FAILURES[fold(name)]) | dict.fromkeys((*_FALSE, ""), "ok")
    if flags.solved:
        words = [word.lower() for word in column.names]
        failures = {word: "timeout" if re.search("time.?(out|limit)", word) else "crash" for word in words}
        return failures | FAILURES | {word.lower(): "ok" for word in flags.solved}
    meanings = FAILURES | dict.fromkeys(_SUCCESSES, "ok") | ({"unknown": "timeout"} if timed else {"feasible": "ok"})
    if fold(name) in ("solved", "success"):
        meanings |= dict.fromkeys(_TRUE, "ok") | dict.fromkeys(_FALSE, "crash")
    if fold(name) == "status" and not has_numbers(column):
        meanings[""] = "ok"
    if timed and "objective" not in roles.taken:
        del meanings["infeasible"]  # a MIP solver that proves this has solved its instance
    return meanings


def against_limit(
    status: Ints, value: Floats, seconds: Floats, limit: Floats, *, timed: bool, trusted: bool
) -> tuple[Ints, list[str]]:
    """The statuses once the limit is applied, and remarks on what that changed.

    Under time, a late answer is a timeout. Under a quality objective, the value that an anytime solver had when it
    was stopped counts, unless it came well after the limit. Even then it counts if a `trusted` status is ok: its
    source has judged the run against this limit, with a grace of its own.
    """
    late = seconds > (limit if timed else limit * (1 + _GRACE_SHARE) + _GRACE_SECONDS)
    if trusted and not timed:
        late &= status != OK
    stopped = (status == TIMEOUT) | (status == OK) & (seconds > limit)
    counted = stopped & ~late & ~np.isnan(value) & (not timed)
    overdue = late & (status == OK)
    remarks = counts(
        {"runs that were stopped at the limit count with their value": counted, "late runs are timeouts": overdue}
    )
    return np.select([counted, overdue], [OK, TIMEOUT], status), remarks


def grace(status: Ints, seconds: Floats, limit: Floats) -> Floats:
    """For the runs that count although they ended after their limit: by how much, rounded up."""
    return np.where((status == OK) & (seconds > limit), np.ceil(seconds - limit), np.nan)


def counts(rows_by_remark: dict[str, Bools]) -> list[str]:
    return [f"{remark} ({rows.sum()})" for remark, rows in rows_by_remark.items() if rows.any()]
