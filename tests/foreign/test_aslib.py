"""Importing and exporting ASlib scenarios."""

import gzip

import arff
import pytest
import yaml

from bench.aslib_score import Scenario, read_arff
from support import CASES, ROOT, rows, run, shell, table, write

FAULTS = ROOT / "tests" / "faults" / "files"


def test_an_exported_scenario_reads_back_and_suits_the_independent_scorer(tmp_path):
    times = "".join(f'"it\'s {i}, 50%",{1 + i % 7},{9 - i % 5 if i % 4 else ""}\n' for i in range(30))
    write(tmp_path / "wide.csv", "instance,a b,c\n" + times)
    described = "".join(f'"it\'s {i}, 50%",0.5,{int(i == 3)},{i % 7 or ""},k {i % 2}\n' for i in range(30))
    write(tmp_path / "features.csv", "instance,feature_seconds,presolved,size,kind\n" + described)

    shell(
        """asel-import runs wide.csv --objective time --limit 10 | tee runs.csv |
          asel-export --features features.csv --dir S
        for table in runs features folds; do asel-import $table S > again-$table.csv; done
        cmp features.csv again-features.csv
        cmp <(asel-label runs.csv | cut -d, -f1-9,17-) <(asel-label again-runs.csv | cut -d, -f1-9,17-)
        asel-label runs.csv | tee labels.csv | asel-train --features features.csv --splits again-folds.csv \
          --selectors blend:trees=10+schedule | tee picks.csv |
          asel-evaluate --labels labels.csv --by selector > scores.csv""",
        tmp_path,
    )

    expected = Scenario(tmp_path / "S").score(rows((tmp_path / "picks.csv").read_text()))
    assert float(rows((tmp_path / "scores.csv").read_text())[0]["gap_closed"]) == pytest.approx(expected["gap_closed"])


def scenario_scores(folder, tmp_path, flags):
    shell(
        f"""for table in runs features folds; do asel-import $table "{folder}" > $table.csv; done
        asel-label runs.csv | tee labels.csv | asel-train --features features.csv --splits folds.csv {flags} |
          tee picks.csv | asel-evaluate --labels labels.csv --by selector > scores.csv""",
        tmp_path,
    )
    return rows((tmp_path / "scores.csv").read_text())[0], rows((tmp_path / "picks.csv").read_text())


@pytest.mark.parametrize(("name", "cores"), [("SAT11-INDU", 1), ("CPMP-2015", 1), ("MIP-2016", 2), ("QBF-2016", 4)])
def test_evaluate_agrees_with_the_independent_scorer(data, tmp_path, name, cores):
    flags = f"--selectors blend:trees=10+schedule --cores {cores}"
    ours, picks = scenario_scores(data / "aslib" / name, tmp_path, flags)
    assert len({row["core"] for row in picks}) == cores

    theirs = Scenario(data / "aslib" / name).score(picks)

    assert [float(ours[key]) for key in ("loss", "single_best_loss", "oracle_loss", "gap_closed")] == pytest.approx(
        list(theirs.values())
    )


def test_a_scenario_of_maximised_quality_is_no_worse_than_its_single_best(data, tmp_path):
    assert float(scenario_scores(data / "aslib" / "OPENML-WEKA-2017", tmp_path, "")[0]["gap_closed"]) >= 0


def test_only_the_default_steps_count(data):
    assert len(table("import", "features", data / "aslib" / "SAT11-HAND")[0]) == 3 + 50


def test_a_compressed_scenario_pays_for_the_steps_that_its_defaults_require(tmp_path):
    for path in (FAULTS / "aslib_requires").iterdir():
        write(tmp_path / f"{path.name}.gz", gzip.compress(path.read_bytes()))

    assert [row["feature_seconds"] for row in table("import", "features", tmp_path)] == ["31", "30"]


def test_every_value_of_an_anytime_scenario_counts(data):
    folder = data / "aslib-more" / "CSP-Minizinc-Obj-2016"

    found = table("import", "runs", folder)

    recorded = [("ok", row["obj"], row["time"]) for row in read_arff(folder / "algorithm_runs.arff")]
    assert [(row["status"], float(row["value"]), float(row["seconds"])) for row in found] == recorded


def check_against_the_specification(folder):
    """The rules of format.md in coseal/aslib-spec, and what ASF's reader needs: numbers, and a numeric cutoff."""
    assert all(path.read_bytes().isascii() for path in folder.iterdir())
    assert (folder / "readme.txt").read_text()
    about = yaml.safe_load((folder / "description.txt").read_text())
    for path in folder.glob("*.arff"):
        assert arff.loads(path.read_text())["relation"] == f"{path.stem.upper()}_{about['scenario_id']}"
    runs, values, costs, statuses, folds = (
        read_arff(folder / f"{name}.arff")
        for name in ("algorithm_runs", "feature_values", "feature_costs", "feature_runstatus", "cv")
    )
    steps = about["feature_steps"]
    assert about["algorithm_cutoff_time"] > 0
    assert list(runs[0]) == ["instance_id", "repetition", "algorithm", *about["performance_measures"], "runstatus"]
    assert None not in [cell for row in runs for cell in row.values()]
    assert {row["algorithm"] for row in runs} == {*about["algorithms_deterministic"], *about["algorithms_stochastic"]}
    assert list(values[0])[2:] == about["features_deterministic"]
    assert list(costs[0])[2:] == list(statuses[0])[2:] == list(steps)
    assert len({frozenset(row["instance_id"] for row in each) for each in (runs, values, costs, statuses, folds)}) == 1
    assert min(row["fold"] for row in folds) == 1
    for row, status in zip(values, statuses, strict=True):
        given = {name for step in steps if status[step] == "ok" for name in steps[step]["provides"]}
        assert {name for name in about["features_deterministic"] if isinstance(row[name], float)} == given


def export_and_compare(folder):
    shell(
        """asel-export runs.csv --features features.csv --dir S
        cmp <(asel-import features features.csv | cut -d, -f1-3) <(asel-import features S | cut -d, -f1-3)
        cmp <(asel-label runs.csv) <(asel-import runs S | asel-label)""",
        folder,
    )
    check_against_the_specification(folder / "S")
    again = table("import", "features", folder / "S")
    before = table("import", "features", folder / "features.csv")
    names = [name for name in before[0] if name not in ("note", "inapplicable", "fingerprint")]
    assert [[row[name] for name in names] for row in again] == [[row[name] for name in names] for row in before]


@pytest.mark.parametrize(("objective", "imputed"), [("min", 14), ("max", 0)])
def test_failures_gaps_and_categories_are_exported_to_the_specification(tmp_path, objective, imputed):
    runs = (FAULTS / "export_quality_runs.csv").read_text().replace("d,y,ok,8", "d,y,timeout,").replace(",x,", ",é,")
    write(tmp_path / "runs.csv", run("import", "runs", "--objective", objective, stdin=runs).stdout)
    write(tmp_path / "features.csv", (FAULTS / "export_features.csv").read_text().replace("q", "it's ü"))

    export_and_compare(tmp_path)

    # On b the only success is 7, so the crash is worse by 7.
    assert read_arff(tmp_path / "S" / "algorithm_runs.arff")[2]["value"] == imputed


def test_the_built_in_tsp_is_exported_to_the_specification(tmp_path):
    instances = [CASES / name for name in ("att.tsp", "ceil_2d.tsp", "full_matrix.tsp", "three_cities.tsp")]
    write(tmp_path / "runs.csv", run("solve", *instances, "--algorithms", "nearest_neighbor", "greedy").stdout)
    write(tmp_path / "features.csv", run("featurize", *instances).stdout)

    export_and_compare(tmp_path)
