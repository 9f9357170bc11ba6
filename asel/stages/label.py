"""From runs to labels: losses, penalties, winners and gaps."""

from collections.abc import Sequence

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints, ratio
from asel.errors import InputError
from asel.io.columns import Columns, Text
from asel.tables import labels
from asel.tables.runs import REFERENCE_KINDS, Runs, describe_instances, portfolio_of

_ROUNDING = 1e-12
_OVERSHOOT = 1.02  # a solver that is told to stop at a limit ends a little after it


def from_runs(
    runs: Runs, portfolio: Sequence[str] | None = None, limit: float | None = None, par: float = 10
) -> Columns:
    """A row for each instance and algorithm. Runs outside the portfolio only improve the reference."""
    table, timed = runs.table, runs.objective == "time"
    algorithms = portfolio_of(runs, portfolio)
    limits = np.fmin(runs.limit, limit or np.nan)
    member = runs.algorithm.positions(algorithms)
    if timed:
        table.reject(np.isnan(limits) & (member >= 0), "the objective time needs a limit; add that column, or --limit")
    succeeded = runs.status.isin("ok") & ~(runs.seconds > _deadlines(runs, limits))
    sign = -1 if runs.objective.startswith("max") else 1
    cost = np.where(runs.status.isin("ok", "timeout") & (not timed), sign * runs.value, np.nan)
    family, group, reference, kind = describe_instances(table, runs.instance)
    reference, kind = _improve_reference(runs, cost, sign * reference, kind)

    # In order of repetition, so that shuffling the rows changes no sum in its last digit.
    rows = np.flatnonzero(member >= 0)
    rows = rows[np.argsort(runs.repetition[rows], kind="stable")]
    instance, algorithm, succeeded, cost = runs.instance.codes[rows], member[rows], succeeded[rows], cost[rows]
    cells = Groups(instance, algorithm)
    owners = Text(runs.instance.names, instance[cells.first]), Text(algorithms, algorithm[cells.first])
    grid = labels.grid(table.source, *owners, cure="run it, or leave such instances out with asel-label --complete")

    if timed:
        success_loss, penalty, scale = runs.seconds[rows], par * limits[rows], np.zeros(len(grid))
    else:
        success_loss, penalty, scale = _quality_losses(runs, instance, np.where(succeeded, cost, np.nan), sign)
    loss, ok_runs = cells.mean(np.where(succeeded, success_loss, penalty))[grid], cells.sum(succeeded)[grid]
    # A late answer counts towards the value only where no run was in time.
    cost = np.where(succeeded | (ok_runs[instance, algorithm] == 0), cost, np.nan)
    mean_cost, lowest = cells.mean(cost)[grid], loss.min(axis=1, keepdims=True)
    is_best = (loss - lowest <= _ROUNDING * (np.abs(lowest) + scale[:, None])) & (ok_runs > 0)
    excess = np.maximum(mean_cost - reference[:, None], 0)
    of_instance, of_algorithm = np.divmod(np.arange(grid.size), len(algorithms))
    crashed = runs.status.isin("crash")[rows]
    notes = table.text("note")[rows]
    note_of_cell = np.full(len(cells), len(notes.names))
    note_of_cell[cells.of_row[crashed]] = notes.codes[crashed]
    return {
        "instance": Text(runs.instance.names, of_instance),
        "family": family[of_instance],
        "group": group[of_instance],
        "algorithm": Text(algorithms, of_algorithm),
        "objective": Text.filled(runs.objective, grid.size),
        "limit": limits[rows[cells.first]][grid].ravel(),
        "runs": cells.sizes[grid].ravel(),
        "ok_runs": ok_runs.ravel(),
        "value": sign * mean_cost.ravel() + 0.0,
        "value_sd": cells.sd(cost)[grid].ravel(),
        "seconds": cells.mean(runs.seconds[rows])[grid].ravel(),
        "reference": sign * reference[of_instance] + 0.0,
        "reference_kind": kind[of_instance],
        "gap_pct": np.where(excess == 0, 0, ratio(100 * excess, np.abs(reference)[:, None])).ravel(),
        "regret": np.where(is_best, 0, np.where(ok_runs > 0, loss - lowest, np.nan)).ravel(),
        "loss": loss.ravel(),
        "penalty": penalty[cells.first][grid].ravel(),
        "is_best": is_best.ravel(),
        "crashes": cells.sum(crashed)[grid].ravel(),
        "note": Text([*notes.names, ""], note_of_cell[grid].ravel()),
    }


def _deadlines(runs: Runs, limits: Floats) -> Floats:
    """The most seconds that each run may have taken. An anytime solver's value at its limit comes a little late."""
    if runs.objective == "time":
        return limits
    grace = np.where(limits == runs.limit, runs.table.numbers("grace"), np.nan)
    return np.fmax(limits + grace, _OVERSHOOT * limits)


def _least(values: Floats, owner: Ints, owners: int) -> Floats:
    least = np.full(owners, np.nan)
    np.fmin.at(least, owner, values)
    return least


def _improve_reference(runs: Runs, cost: Floats, reference: Floats, kind: Text) -> tuple[Floats, Text]:
    """Costs and references have the sign that makes less better."""
    beats: Bools = cost < (reference - 1e-9 * np.abs(reference))[runs.instance.codes]
    runs.table.reject(
        beats & kind.isin("optimal")[runs.instance.codes],
        lambda row: (
            f'{runs.value[row]:.12g} beats the optimal reference of "{runs.instance.at(row)}", '
            f"{abs(reference[runs.instance.codes[row]]):.12g}; one of the two is wrong"
        ),
    )
    best = _least(cost, runs.instance.codes, len(reference))
    supplied = ~np.isnan(best) & ~(best >= reference - 1e-9 * np.abs(reference))
    codes = np.where(np.isnan(reference), 0, kind.codes + kind.isin("") * REFERENCE_KINDS.index("best_known"))
    return np.where(supplied, best, reference), Text(
        kind.names, np.where(supplied, REFERENCE_KINDS.index("best_run"), codes)
    )


def _quality_losses(runs: Runs, instance: Ints, cost: Floats, sign: int) -> tuple[Floats, Floats, Floats]:
    """Each run's loss if it succeeded and its penalty if not, and each instance's scale for rounding errors."""
    count = len(runs.instance.names)
    best = _least(cost, instance, count)
    distance = cost - best[instance]
    if runs.objective.endswith("-abs"):
        worst, size = -np.nan_to_num(_least(-distance, instance, count)), np.nan_to_num(np.abs(best))
        # Were all successes equal, twice the worst alone would make failing free.
        penalty = worst + np.maximum(worst, size)
        return distance, np.where(penalty > 0, penalty, 1.0)[instance], size
    undefined = (sign * best[instance] < 0) | ((best[instance] == 0) & (distance > 0))
    if undefined.any():
        which = instance[undefined.argmax()]
        place = runs.table.place((runs.instance.codes == which).argmax())
        raise InputError(
            f'{place}: the best value on "{runs.instance.names[which]}" '
            f"is {sign * best[which] + 0.0:g}, so a relative loss is undefined; use the objective {runs.objective}-abs"
        )
    loss = np.where(distance == 0, 0, ratio(distance, np.abs(best[instance])))
    return loss, 1 - np.nan_to_num(_least(-loss, instance, count))[instance], np.ones(count)
