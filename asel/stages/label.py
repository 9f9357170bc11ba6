"""From runs to labels: losses, penalties, winners and gaps."""

from collections.abc import Sequence

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints, least, ratio
from asel.errors import InputError
from asel.io.columns import Text
from asel.scoring import answers
from asel.tables import labels
from asel.tables.labels import Labels
from asel.tables.runs import REFERENCE_KINDS, Runs, describe_instances, objectives, portfolio_of

_ROUNDING = 1e-12
_OVERSHOOT = 1.02  # a solver that is told to stop at a limit ends a little after it


def from_runs(
    runs: Runs, portfolio: Sequence[str] | None = None, limit: float | None = None, par: float = labels.PAR
) -> Labels:
    """A failure costs `par` limits under the objective time. Runs outside the portfolio only improve the reference."""
    if par < 1:
        raise InputError(f"--par {par:g} would make a failure cheaper than a success; give at least 1")
    table, timed = runs.table, runs.objective == "time"
    algorithms = portfolio_of(runs, portfolio)
    limits = np.fmin(runs.limit, limit or np.nan)
    member = runs.algorithm.positions(algorithms)
    if timed:
        table.reject(np.isnan(limits) & (member >= 0), "the objective time needs a limit; add that column, or --limit")
    about = describe_instances(table, runs.instance)
    runs, fault = answers.checked(runs, about)
    believed = fault.isin("")
    succeeded = runs.status.isin("ok") & believed & ~(runs.seconds > deadlines(runs, limits))
    sign = runs.sign
    cost = np.where(
        runs.status.isin("ok", "timeout") & believed & (not timed), sign[runs.instance.codes] * runs.value, np.nan
    )
    reference, kind = _improve_reference(runs, cost, sign * about.reference, about.reference_kind)

    # In order of repetition, so that shuffling the rows changes no sum in its last digit.
    rows = np.flatnonzero(member >= 0)
    rows = rows[np.argsort(runs.repetition[rows], kind="stable")]
    instance, algorithm, succeeded, cost = runs.instance.codes[rows], member[rows], succeeded[rows], cost[rows]
    cells = Groups(instance, algorithm)
    owners = Text(runs.instance.names, instance[cells.first]), Text(algorithms, algorithm[cells.first])
    grid = labels.grid(table.source, *owners, cure="run it, or leave such instances out with asel-label --complete")

    if timed:
        # Where an instance's limits differ, a failure under a short one must not beat a success under a long one.
        penalty = par * _greatest(limits[rows], instance, len(grid))[instance]
        success_loss, scale = runs.seconds[rows], np.zeros(len(grid))
    else:
        success_loss, penalty, scale = _quality_losses(runs, instance, np.where(succeeded, cost, np.nan))
    loss = cells.mean(np.where(succeeded, success_loss, penalty))[grid]
    ok_runs = cells.sum(succeeded)[grid]
    lowest = loss.min(axis=1, keepdims=True)
    is_best = (loss - lowest <= _ROUNDING * (np.abs(lowest) + scale[:, None])) & (ok_runs > 0)

    # A late answer counts towards the value only where no run was in time.
    cost = np.where(succeeded | (ok_runs[instance, algorithm] == 0), cost, np.nan)
    mean_cost = cells.mean(cost)[grid]
    excess = np.maximum(mean_cost - reference[:, None], 0)
    gap_pct = np.where(excess == 0, 0, ratio(100 * excess, np.abs(reference)[:, None]))
    if runs.objective in ("min", "max"):
        gap_pct = np.where((sign * reference <= 0)[:, None], 100 * _primal_gap(excess, reference[:, None]), gap_pct)

    crashed = runs.status.isin("crash")[rows]
    crashes = cells.sum(crashed)[grid]
    wrong = cells.sum(~believed[rows])[grid]
    crash_note = _last_notes(table.text("note")[rows], crashed, cells)[grid]
    fault_note = _last_notes(fault[rows], ~believed[rows], cells)[grid]
    note = _either(wrong > 0, fault_note, crash_note)
    instance_of_cell = np.indices(grid.shape)[0]
    return Labels(
        instances=runs.instance.names,
        algorithms=algorithms,
        objective=runs.objective,
        family=about.family,
        group=about.group,
        limit=limits[rows[cells.first]][grid],
        runs=cells.sizes[grid],
        ok_runs=ok_runs,
        seconds=cells.mean(runs.seconds[rows])[grid],
        gap_pct=gap_pct,
        loss=loss,
        penalty=penalty[cells.first][grid],
        is_best=is_best,
        source=table.source,
        warnings=labels.warnings(
            runs.instance.names, algorithms, ok_runs=ok_runs, crashes=crashes, wrong=wrong, note=note
        ),
        audit={
            "objective": objectives(runs.objective, sign[instance_of_cell]),
            "value": sign[:, None] * mean_cost,
            "value_sd": cells.sd(cost)[grid],
            "reference": (sign * reference)[instance_of_cell],
            "reference_kind": kind[instance_of_cell],
            "regret": np.where(is_best, 0, np.where(ok_runs > 0, loss - lowest, np.nan)),
            "crashes": crashes,
            "note": note,
            "wrong": wrong,
        },
    )


def _last_notes(notes: Text, counted: Bools, cells: Groups) -> Text:
    """For each cell, the note of its last run that is counted, or none."""
    codes = np.full(len(cells), len(notes.names))
    codes[cells.of_row[counted]] = notes.codes[counted]
    return Text([*notes.names, ""], codes)


def _either(condition: Bools, then: Text, otherwise: Text) -> Text:
    codes = np.where(condition, then.codes, len(then.names) + otherwise.codes)
    return Text.of([*then.names, *otherwise.names])[codes]


def deadlines(runs: Runs, limits: Floats) -> Floats:
    """The most seconds that each run may have taken. An anytime solver's value at its limit comes a little late."""
    if runs.objective == "time":
        return limits
    grace = np.where(limits == runs.limit, runs.table.numbers("grace"), np.nan)
    return np.fmax(limits + grace, _OVERSHOOT * limits)


def _greatest(values: Floats, owner: Ints, owners: int) -> Floats:
    """0 for an owner without any value."""
    return np.nan_to_num(-least(-values, owner, owners))


def _improve_reference(runs: Runs, cost: Floats, reference: Floats, kind: Text) -> tuple[Floats, Text]:
    """Costs and references have the sign that makes less better."""
    best = least(cost, runs.instance.codes, len(reference))
    improved = ~np.isnan(best) & ~(best >= reference - 1e-9 * np.abs(reference))
    codes = np.select(
        [improved, np.isnan(reference), kind.isin("")],
        [REFERENCE_KINDS.index(name) for name in ("best_run", "", "best_known")],
        default=kind.codes,
    )
    return np.where(improved, best, reference), Text(kind.names, codes)


def _primal_gap(distance: Floats, best: Floats) -> Floats:
    """Berthold's (2013), of a cost that far above the best: relative to the larger of the two, and 1 across zero."""
    larger = np.maximum(np.abs(best), np.abs(best + distance))
    return np.where(distance == 0, 0, np.minimum(ratio(distance, larger), 1))


def _quality_losses(runs: Runs, instance: Ints, cost: Floats) -> tuple[Floats, Floats, Floats]:
    """Each run's loss if it succeeded and its penalty if not, and each instance's scale for rounding errors."""
    count = len(runs.instance.names)
    best = least(cost, instance, count)
    distance = cost - best[instance]
    if runs.objective.endswith("-abs"):
        worst = _greatest(distance, instance, count)
        size = np.nan_to_num(np.abs(best))
        # Were all successes equal, twice the worst alone would make failing free.
        penalty = worst + np.maximum(worst, size)
        return distance, np.where(penalty > 0, penalty, 1.0)[instance], size
    is_positive = (runs.sign * best > 0)[instance]
    loss = np.where(is_positive, ratio(distance, np.abs(best[instance])), _primal_gap(distance, best[instance]))
    penalty = 1 + _greatest(loss, instance, count)
    return loss, penalty[instance], np.ones(count)
