"""The best portfolio of each size: the algorithms whose oracle has the least mean loss, by branch and bound."""

import numpy as np

from asel.arrays import Floats
from asel.io.columns import Columns, from_rows
from asel.tables.labels import Labels

# The work allowed for all sizes, in cells of the loss matrix. It is not a time, so all machines give one answer.
MOST_CELLS = 4 * 10**9
_CELLS_OF_A_NODE = 30_000  # what numpy's overhead is worth


def best_of_each_size(labels: Labels) -> Columns:
    """Up to the first size that does as well as the whole portfolio."""
    regret = labels.loss - labels.loss.min(axis=1, keepdims=True)
    regret = np.ascontiguousarray(regret[regret.any(axis=1)].T)  # (algorithms, instances on which they differ)
    count, alone = len(labels.algorithms), labels.loss.mean(axis=0)
    team: list[int] = []
    rows, work = [], MOST_CELLS
    for size in range(1, count + 1):
        # Once the work is spent, each size still gets a little: the largest ones are easy again.
        team, proven, work = _search(regret, _extended(regret, team), max(work, MOST_CELLS // 200))
        team.sort(key=lambda algorithm: (alone[algorithm], algorithm))
        names = " ".join(labels.algorithms[algorithm] for algorithm in team)
        rows.append(
            {"size": size, "algorithms": names, "loss": labels.loss[:, team].min(axis=1).mean(), "proven": proven}
        )
        if not regret[team].min(axis=0).any():
            break
    return from_rows(rows)


def _extended(regret: Floats, team: list[int]) -> list[int]:
    """The team and its best next member."""
    least = regret[team].min(axis=0, initial=np.inf)
    totals = np.minimum(regret, least).sum(axis=1)
    totals[team] = np.inf
    return [*team, int(totals.argmin())]


def _search(regret: Floats, best: list[int], work: int) -> tuple[list[int], bool, int]:
    """The best team as large as `best`, whether the search ended, and the work that is left."""
    size, to_beat = len(best), regret[best].min(axis=0).sum()
    nodes: list[tuple[list[int], list[int]]] = [([], list(range(len(regret))))]  # the members, and those undecided
    while nodes and work > 0:
        members, free = nodes.pop()
        so_far = regret[members].min(axis=0) if members else regret.max(axis=0)
        beside = np.minimum(regret[free], so_far)  # the regrets if one more were to join
        totals, wanted = beside.sum(axis=1), size - len(members)
        work -= beside.size + _CELLS_OF_A_NODE
        next_best = int(totals.argmin())
        if wanted == 1 or wanted == len(free):
            joining = [next_best] if wanted == 1 else list(range(wanted))
            if (total := beside[joining].min(axis=0).sum()) < to_beat:
                best, to_beat = members + [free[place] for place in joining], total
        elif _may_beat(to_beat, beside, so_far, wanted):
            others = free[:next_best] + free[next_best + 1 :]
            nodes += [(members, others), ([*members, free[next_best]], others)]
    return best, not nodes, work


def _may_beat(to_beat: float, beside: Floats, so_far: Floats, wanted: int) -> bool:
    """By the Lagrangian bound of the p-median problem, which holds whatever price each instance is given.

    A team's regret is at least the sum of the prices, less what each member on its own would save on them.
    """
    second = np.partition(beside, 1, axis=0)[1]
    for prices in (so_far, second):
        savings = np.maximum(prices - beside, 0).sum(axis=1)
        if prices.sum() - np.sort(savings)[-wanted:].sum() >= to_beat * (1 - 1e-9):
            return False
    return True
