"""Which runs cannot be believed, by the references and by what the other solvers say. docs/tables.md has the rule."""

from dataclasses import dataclass, replace

import numpy as np

from asel.arrays import Bools, Floats, Groups, Ints, least
from asel.io.columns import Text
from asel.tables.runs import AboutInstances, Runs

_FAULTS = ["", "contradicts the reference", "contradicts other solvers", "is distrusted for its errors elsewhere"]
_SOLUTION, _NO_SOLUTION, _SILENT = range(3)  # any other answer gets a higher number
_PROOFS = ("optimal", "optimum", "optimum found")
_MEANINGS = {
    **dict.fromkeys(("sat", "satisfiable", "feasible", *_PROOFS), _SOLUTION),
    **dict.fromkeys(("unsat", "unsatisfiable", "infeasible"), _NO_SOLUTION),
    **dict.fromkeys(("", "unknown"), _SILENT),
}
# HiGHS, Gurobi and CPLEX call a solution optimal within this gap of their bound.
_RELATIVE_GAP, _ABSOLUTE_GAP = 1e-4, 1e-6
_RELATIVE_NOISE, _ABSOLUTE_NOISE = 1e-6, 1e-8
_MONOTONY = 0.75  # a solver that says one thing more often than this may be saying it blindly


@dataclass(frozen=True)
class _Claims:
    """What runs say about their instances."""

    instance: Ints
    solver: Ints
    word: Ints
    cost: Floats  # of the solution, where it can be compared
    is_proof: Bools  # whether no solution is said to be better

    def __getitem__(self, rows: Ints | Bools) -> "_Claims":
        return _Claims(**{name: column[rows] for name, column in vars(self).items()})

    def contradict(self, word: Ints, optimum: Floats) -> Bools:
        return (self.word != word) | _beats(self.cost, optimum) | (self.is_proof & _beats(optimum, self.cost))


def _beats(cost: Floats, other: Floats) -> Bools:
    return other - cost > _ABSOLUTE_GAP + _RELATIVE_GAP * np.maximum(np.abs(cost), np.abs(other))


def checked(runs: Runs, about: AboutInstances) -> tuple[Runs, Text]:
    """The runs without solver noise in their values, and for each run why it is not believed, if it is not."""
    claims = _claims(runs)
    reference = (runs.sign * about.reference)[claims.instance]
    is_optimum = about.reference_kind.isin("optimal")[claims.instance]
    if not any(runs.table.text("answer").names):  # nothing is proved, so only a reference can show an error
        too_good = is_optimum & (claims.cost < reference - 1e-9 * np.abs(reference))
        if runs.table.has("answer") and runs.objective != "time":
            # Built-in algorithms, whose values are exact, only ever minimise something positive.
            is_foreign = (runs.sign < 0) | (np.bincount(claims.instance, claims.cost <= _ABSOLUTE_NOISE) > 0)
            cleaned = _without_noise(runs, believed=~np.isnan(claims.cost) & ~too_good)
            runs = replace(runs, value=np.where(is_foreign[claims.instance], cleaned, runs.value))
        return runs, Text(_FAULTS, too_good.astype(np.int64))

    refuted = (claims.word == _NO_SOLUTION) & ~np.isnan(reference)
    refuted |= is_optimum & _beats(claims.cost, reference)
    # Under time the sense is unknown, so only an optimum can refute a proof.
    refuted |= claims.is_proof & _beats(reference, claims.cost) & (is_optimum | (runs.objective != "time"))
    speaks = claims.word != _SILENT
    weight = _weights(claims[speaks], solvers=len(runs.algorithm.names))
    outvoted, undecided = _vote(claims, speaks & ~refuted, weight, timed=runs.objective == "time")
    standing = speaks & ~(refuted | outvoted | undecided)
    discredited = speaks & _discredited(claims, refuted | outvoted, standing, has_reference=~np.isnan(reference))
    disputed = outvoted | undecided
    if discredited.any():  # their votes must not cost the others anything
        again = _vote(claims, speaks & ~refuted & ~discredited, weight, timed=runs.objective == "time")
        disputed = np.logical_or(*again) | (disputed & discredited)
    fault = np.select([refuted, disputed, discredited], [1, 2, 3], default=0)
    if runs.objective != "time":
        runs = replace(runs, value=_without_noise(runs, believed=~np.isnan(claims.cost) & (fault == 0)))
    return runs, Text(_FAULTS, fault)


def _claims(runs: Runs) -> _Claims:
    answer = runs.table.text("answer")
    answer = answer.renamed([name.lower() for name in answer.names])
    meanings = [_MEANINGS.get(name, _SILENT + 1 + code) for code, name in enumerate(answer.names)]
    word = np.where(runs.status.isin("ok", "timeout", "infeasible"), np.array(meanings)[answer.codes], _SILENT)
    is_proof = answer.isin(*_PROOFS)
    counts = runs.status.isin("ok", "timeout") & (word != _NO_SOLUTION) & (is_proof | (runs.objective != "time"))
    cost = np.where(counts, runs.sign[runs.instance.codes] * runs.value, np.nan)
    return _Claims(
        instance=runs.instance.codes,
        solver=runs.algorithm.codes,
        word=np.where(np.isnan(cost), word, _SOLUTION),
        cost=cost,
        is_proof=is_proof,
    )


def _weights(claims: _Claims, solvers: int) -> Ints:
    """Each solver's vote. One whose claims vary has a little more, which only ever breaks a tie."""
    same = Groups(claims.solver, claims.word, np.unique(claims.cost, return_inverse=True)[1])
    commonest = np.zeros(solvers, np.int64)
    np.maximum.at(commonest, claims.solver[same.first], same.sizes)
    return solvers + 1 + (commonest <= _MONOTONY * np.bincount(claims.solver, minlength=solvers))


def _vote(claims: _Claims, voting: Bools, weight: Ints, *, timed: bool) -> tuple[Bools, Bools]:
    """The runs that lose the vote on their instance, and those whose dispute stays undecided."""
    # Every claim fits the best one unless there is a dispute, so the loop passes over most instances.
    best = least(claims.cost[voting], claims.instance[voting], owners=claims.instance.max() + 1)
    word = np.zeros(len(best), np.int64)
    word[claims.instance[voting]] = claims.word[voting]
    is_disputed = np.zeros(len(best), bool)
    is_disputed[claims.instance[voting & claims.contradict(word[claims.instance], best[claims.instance])]] = True

    rows = np.flatnonzero(voting & is_disputed[claims.instance])
    rows = rows[np.lexsort((claims.solver[rows], claims.instance[rows]))]
    outvoted, undecided = np.zeros((2, len(voting)), bool)
    for own in np.split(rows, np.flatnonzero(np.diff(claims.instance[rows])) + 1) if len(rows) else ():
        against = _against_the_likeliest(claims[own], weight, timed)
        outvoted[own], undecided[own] = against.all(axis=0), against.any(axis=0)
    return outvoted, undecided & ~outvoted


def _against_the_likeliest(claims: _Claims, weight: Ints, timed: bool) -> Bools:
    """For each of an instance's least contradicted claims, the runs that contradict it. They are in order of solver."""
    # A solution without a value would fit all values, and so settle nothing between them.
    is_vague = (claims.word == _SOLUTION) & np.isnan(claims.cost) & ~np.isnan(claims.cost).all()
    word, cost = claims.word[~is_vague], claims.cost[~is_vague]
    against = claims.contradict(word[:, None], cost[:, None])
    solvers, starts = np.unique(claims.solver, return_index=True)
    objection = np.logical_or.reduceat(against, starts, axis=1) @ weight[solvers]
    likeliest = objection == objection.min()
    if (solutions := likeliest & (word == _SOLUTION)).any():  # finding one is easier to get right than a proof
        likeliest = solutions if timed else solutions & ~(cost > cost[solutions].min())
    return against[likeliest]


def _discredited(claims: _Claims, wrong: Bools, standing: Bools, has_reference: Bools) -> Bools:
    """For each run, whether its solver is wrong more often than it is borne out."""
    if not wrong.any():
        return wrong
    pairs = Groups(claims.instance, claims.solver)
    witnesses = np.bincount(claims.instance[pairs.first], pairs.sum(standing) > 0)
    borne_out = standing & (has_reference | (witnesses[claims.instance] > 1))

    # Whoever always says the same is sometimes right, so a solver earns nothing with its commonest wrong answer.
    solvers = Groups(claims.solver)
    sayings = Groups(claims.solver, claims.word)
    errors = sayings.sum(wrong & np.isnan(claims.cost))[sayings.of_row]
    most_errors = np.zeros(len(solvers))
    np.maximum.at(most_errors, solvers.of_row, errors)
    is_habit = (errors > 0) & (errors == most_errors[solvers.of_row])
    return (solvers.sum(wrong) > solvers.sum(borne_out & ~is_habit))[solvers.of_row]


def _without_noise(runs: Runs, believed: Bools) -> Floats:
    """A value that is almost whole becomes whole, and a fraction that is almost its instance's best becomes that."""
    instance = runs.instance.codes
    noise = _ABSOLUTE_NOISE + _RELATIVE_NOISE * np.abs(runs.value)
    whole = np.round(runs.value)
    is_whole = np.abs(runs.value - whole) <= np.minimum(noise, 1e-3)
    cost = runs.sign[instance] * np.where(is_whole, whole, runs.value)
    best = least(cost[believed], instance[believed], owners=len(runs.sign))[instance]
    is_tied = (np.abs(cost - best) <= noise) & ~(is_whole & (best == np.round(best)))
    return runs.sign[instance] * np.where(is_tied, best, cost) + 0.0
