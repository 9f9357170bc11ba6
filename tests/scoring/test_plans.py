"""Scores of plans for several cores, and of runtime forecasts."""

import numpy as np
import pytest

from asel.scoring import metrics
from asel.scoring.outcomes import join
from asel.tables import labels, predictions
from support import refusal, write

# The limit is 100. On i, c succeeds in one run of two, after 4 s.
TIMED = """instance,algorithm,objective,limit,runs,ok_runs,loss
i,a,time,100,1,1,50
i,b,time,100,1,1,20
i,c,time,100,2,1,502
j,a,time,100,1,0,1000
j,b,time,100,1,1,95
j,c,time,100,1,0,1000
"""
QUALITY = """instance,algorithm,objective,runs,ok_runs,loss,penalty,gap_pct
i,a,min,1,1,0.5,2,50
i,b,min,1,1,0.2,2,20
i,c,min,2,1,1,2,0
"""


def scored(folder, truth, header, *lines):
    known = labels.read([write(folder / "labels.csv", truth)])
    text = f"selector,instance,algorithm,{header}\n" + "".join(f"s,{line}\n" for line in lines)
    outcomes = join(predictions.read([write(folder / "picks.csv", text)]), known)
    return outcomes, metrics.by_selector(outcomes, known)


@pytest.mark.parametrize(
    ("lines", "loss", "correct"),
    [
        (["i,a,0,0,,3", "i,b,1,0,,3"], 3 + 20, 1),
        (["i,a,0,0,,0", "i,c,1,0,,0"], (4 + 50) / 2, 0),
        # Only the second core waits for the slice of a, and b is too slow for its own slice.
        (["i,b,0,0,5,0", "i,a,0,1,,0", "i,c,1,1,,0", "i,a,1,0,10,0"], (14 + 55) / 2, 0),
        (["j,a,0,0,,6", "j,b,1,0,,6"], 1000, 1),
    ],
)
def test_the_first_success_on_any_core_counts(tmp_path, lines, loss, correct):
    outcomes, _ = scored(tmp_path, TIMED, "core,position,budget,feature_seconds", *lines)

    assert (outcomes.loss.tolist(), outcomes.correct.tolist()) == ([loss], [correct])


@pytest.mark.parametrize(("other", "loss", "gap"), [("b", 0.2, 20), ("c", (0 + 0.5) / 2, 0)])
def test_the_best_value_on_any_core_counts(tmp_path, other, loss, gap):
    outcomes, _ = scored(tmp_path, QUALITY, "core", "i,a,0", f"i,{other},1")

    assert [*outcomes.loss, *outcomes.failed, *outcomes.true_gap_pct] == pytest.approx([loss, 0, gap])


def test_the_true_seconds_are_those_of_the_first_success_whatever_else_fails(tmp_path):
    lines = "i,a,0,0,5", "i,b,0,1,", "i,a,1,0,", "j,a,0,0,", "j,b,1,0,", "j,c,2,0,"

    outcomes, _ = scored(tmp_path, TIMED, "core,position,budget", *lines)

    assert outcomes.true_seconds.tolist() == [5 + 20, 95]


def test_two_steps_in_one_place_of_one_core_are_refused(tmp_path):
    picks = "selector,instance,algorithm,core\ns,i,a,1\ns,i,b,1\n"

    assert 'a pick for "i"' in refusal("evaluate", "--labels", write(tmp_path / "l.csv", TIMED), stdin=picks)


@pytest.mark.parametrize(
    ("line", "coverage", "error", "brier"),
    [
        ("i,b,0,2,1,20,0.9", 1, 1, 0.01),
        ("i,b,0,inf,21,inf,0.9", 0, np.log10(100 / 20), 0.01),
        ("j,a,0,10,1,100,0.3", 0, 1, 0.09),
        ("j,a,0,inf,1,inf,0.3", 1, 0, 0.09),
        ("j,b,6,95,90,96,0.3", 1, 0, 0.09),  # the plan takes 95 s, but the features leave only 94
        ("i,c,0,4,1,5,0.5", 1, 0, 0.25),
    ],
)
def test_forecasts_are_scored_against_the_plans_own_seconds(tmp_path, line, coverage, error, brier):
    _, scores = scored(tmp_path, TIMED, "feature_seconds,seconds,seconds_low,seconds_high,solve_chance", line)

    found = [scores[name].item() for name in ("coverage", "seconds_mae_log10", "solve_brier")]
    assert found == pytest.approx([coverage, error, brier])
