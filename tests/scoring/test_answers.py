"""Real solvers' runs: both senses, values that are not positive, noise, and answers that disagree."""

import numpy as np
import pytest

from asel.io import sheet
from asel.stages import label
from asel.tables import runs
from support import rows, run, table, write


def labelled(objective, reference=None, **said):
    """Each solver has a word for each instance: ANSWER, ANSWER:VALUE, :VALUE, or - for a timeout."""
    found = []
    for solver, words in said.items():
        for instance, word in enumerate(words.split()):
            answer, _, value = word.removeprefix("-").partition(":")
            status = "timeout" if word == "-" else "ok" if value or objective == "time" else "infeasible"
            found.append((f"i{instance}", solver, status, answer, value, 1, 10, objective, reference, "optimal"))
    names = "instance algorithm status answer value seconds limit objective reference reference_kind"
    columns = dict(zip(names.split(), map(list, zip(*found, strict=True)), strict=True))
    return label.from_runs(runs.parse(sheet.of_columns("runs", columns)))


@pytest.mark.parametrize(
    ("objective", "said", "succeeded"),
    [
        ("time", {"a": "SAT unsat", "b": "satisfiable UNSATISFIABLE"}, ["11", "11"]),
        ("time", {"a": "SAT SAT -", "liar": "UNSAT UNSAT UNSAT"}, ["110", "000"]),
        ("time", {"a": "SAT UNSAT UNSAT UNSAT UNSAT -", "liar": "UNSAT " * 6}, ["111110", "000000"]),
        ("time", {"a": "SAT UNSAT -", "liar": "SAT SAT SAT"}, ["110", "000"]),
        ("time", {"a": "SAT " * 5, "slips": "SAT SAT SAT SAT UNSAT"}, ["11111", "11110"]),
        ("time", {"a": "UNSAT", "b": "UNSAT", "c": "SAT"}, ["1", "1", "0"]),
        ("time", {"a": "yes no", "b": "no no"}, ["11", "00"]),
        ("time", {"a": "yes", "b": "no"}, ["0", "0"]),
        ("time", {"a": "optimal:9", "b": "Optimal:9.0005", "c": "optimal:8"}, ["1", "1", "0"]),
        ("time", {"a": "optimal:9 optimal:7", "b": "Infeasible optimal:7"}, ["11", "01"]),
        ("time", {"a": "infeasible", "b": "INFEASIBLE"}, ["1", "1"]),
        ("min", {"a": "optimal:9 :5", "b": ":8 :5"}, ["01", "11"]),
        ("max", {"a": "optimal:9", "b": ":8"}, ["1", "1"]),
        ("min", {"a": "optimal:9", "b": "optimal:9", "c": ":8", "d": ":12"}, ["1", "1", "0", "1"]),
        ("min", {"a": "optimal:100005", "b": "optimal:100000"}, ["1", "1"]),
        ("min", {"a": "optimal:9 optimal:7 :6", "liar": ":0 :0 :0"}, ["111", "000"]),
    ],
)
def test_who_is_believed(objective, said, succeeded):
    found = labelled(objective, **said)

    assert ["".join(str(int(count)) for count in own) for own in found.ok_runs.T] == succeeded


@pytest.mark.parametrize("word", [":9", "infeasible", "optimal:12"])
def test_a_known_optimum_outweighs_any_majority(word):
    found = labelled("min", reference=10, a=word, b=word, c=":11")

    assert found.is_best.tolist() == [[False, False, True]]
    assert (found.audit["reference"][0, 0], found.gap_pct[0, 2]) == (10, 10)
    assert [warning.split(" on ")[0] for warning in found.warnings] == [f"{x} contradicts the reference" for x in "ab"]


@pytest.mark.parametrize(
    ("objective", "values", "losses"),
    [
        ("min", (-10, -8, 5), [0, 0.2, 1]),
        ("max", (-8, -10, -16), [0, 0.2, 0.5]),
        ("min", (0, 0, 3), [0, 0, 1]),
        ("max", (10, 8, -10), [0, 0.2, 2]),
    ],
)
def test_the_primal_gap_applies_where_the_best_is_not_positive(objective, values, losses):
    found = labelled(objective, **{name: f":{value}" for name, value in zip("abc", values, strict=True)})

    assert found.loss[0] == pytest.approx(losses)
    assert found.gap_pct[0] == pytest.approx(100 * np.array(losses))


def test_noise_decides_nothing_but_a_whole_unit_does():
    found = labelled("min", a="optimal:8.9999999 :-1e-11 :0.33333333 :50000000", b=":9 :0 :0.333333333333 :50000001")

    assert found.is_best.tolist() == [[True, True]] * 3 + [[True, False]]
    assert not found.loss[:3].any()


def test_without_answers_only_positive_minima_are_taken_as_they_are():
    found = labelled("min", a=":8.9999999 :-1e-11 :-9.0000001", b=":9 :0 :-9")

    assert found.is_best.tolist() == [[True, False], [True, True], [True, True]]


def test_a_mixed_study_passes_through_every_stage(tmp_path):
    lines = ["instance,algorithm,status,answer,value,seconds,limit,objective,memory_mb"]
    for number in range(24):
        sense = ("min", "max")[number % 2]
        results = [f"ok,,{number - 10}", f"ok,,{number - 8}", "infeasible,infeasible,"]
        results = {0: ["timeout,,"] * 3, 1: ["infeasible,infeasible,"] * 3}.get(number, results)
        lines += [f"i{number},{name},{result},1,2,{sense},7" for name, result in zip("abc", results, strict=True)]
    made = write(tmp_path / "runs.csv", "\n".join(lines) + "\n")
    features = write(tmp_path / "features.csv", "instance,odd\n" + "".join(f"i{n},{n % 2}\n" for n in range(24)))
    labels = write(tmp_path / "labels.csv", run("label", made).stdout)
    model = tmp_path / "model.npz"
    run("train", labels, "--features", features, "--selectors", "knn", "--save", model)
    trained = run("train", labels, "--features", features, "--selectors", "knn")
    picks = write(tmp_path / "predictions.csv", trained.stdout)
    run("export", made, "--features", features, "--dir", tmp_path / "scenario")

    def essence(found):
        return [(row["objective"], row["value"], row["loss"]) for row in found]

    found = rows(labels.read_text())
    assert [row["algorithm"] for row in found if row["is_best"] == "1"] == ["a", "b"] * 11
    assert [row["algorithm"] for row in table("predict", features, "--model", model)][2:] == ["a", "b"] * 11
    for told in run("evaluate", picks, "--labels", labels).stderr, run("report", tmp_path).stdout:
        assert "contradicts other solvers on 22 of 24 instances" in told
    imported = run("import", "runs", made).stdout
    assert (rows(imported)[-1]["answer"], rows(imported)[-1]["memory_mb"]) == ("infeasible", "7")
    for text in imported, run("import", "runs", tmp_path / "scenario").stdout:
        assert essence(table("label", stdin=text)) == essence(found)
    absolute = table("label", made, "--objective", "min-abs", "--complete")
    assert [row["is_best"] for row in absolute] == [row["is_best"] for row in found]
