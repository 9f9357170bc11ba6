import pytest

from bench.aslib_score import Scenario
from support import CASES, refusal, rows, run, shell, table, write


def cells(found, *names):
    return [tuple(row[name] for name in names) for row in found]


def test_instances_get_references_and_a_size_limit(tmp_path):
    listed = write(tmp_path / "solutions", "att : 900 (ATT)\nfixed : 5\n")
    fixed = write(
        tmp_path / "fixed.tsp",
        (CASES / "ceil_2d.tsp").read_text().replace("NODE_C", "FIXED_EDGES_SECTION\n1 2\n-1\nNODE_C"),
    )
    own = write(tmp_path / "knapsack.txt", "3 items")

    done = run(
        "import",
        "instances",
        CASES / "att.tsp",
        fixed,
        CASES / "upper_col.tsp",
        own,
        "--references",
        listed,
        "--max-size",
        7,
    )

    assert cells(rows(done.stdout), "instance", "problem", "reference") == [
        ("att", "tsp", "900"),
        ("fixed", "tsp", ""),
        ("knapsack", "", ""),
    ]
    assert "FIXED_EDGES_SECTION is skipped" in done.stderr


def test_the_cuts_of_a_file_share_a_group(tmp_path):
    source = write(tmp_path / "RC204.txt", (CASES / "solomon_plain.txt").read_bytes())

    listed = run("import", "instances", source, "--customers", 3, 8, "--dir", tmp_path / "cuts").stdout
    described = table("featurize", stdin=listed)

    assert cells(rows(listed), "instance", "family", "group") == [
        ("RC204_3", "RC2", "RC204"),
        ("RC204_8", "RC2", "RC204"),
    ]
    assert ([row["customers"] for row in described], described[1]["demand_total"]) == (["3", "8"], "108")


def test_a_wide_table_of_times():
    text = "Times in March\n\nBenchmark;cadical;kissat\n007;1,5;timeout\nNA;60;\nz;memout;0\n"

    found = table("import", "runs", "--objective", "time", "--limit", 60, stdin=text)

    assert cells(found, "instance", "algorithm", "status", "seconds") == [
        ("007", "cadical", "ok", "1.5"), ("007", "kissat", "timeout", ""), ("NA", "cadical", "timeout", "60"),
        ("NA", "kissat", "timeout", ""), ("z", "cadical", "memout", ""), ("z", "kissat", "ok", "0"),
    ]  # fmt: skip


def test_a_wide_table_as_pandas_saves_it():
    found = table("import", "runs", "--objective", "max", stdin=",svm,tree\niris,0.9,0.8\n")

    assert cells(found, "instance", "algorithm", "value", "objective") == [
        ("iris", "svm", "0.9", "max"),
        ("iris", "tree", "0.8", "max"),
    ]


def test_a_long_table_numbers_its_seeds():
    found = table("import", "runs", stdin="Problem,Solver,Seed,Cost\nx,a,9,5\nx,a,3,6\nx,b,9,7\n")

    assert cells(found, "algorithm", "repetition", "value") == [("a", "2", "5"), ("a", "1", "6"), ("b", "1", "7")]


def test_features_wide_or_long_and_folds():
    wide = table("import", "features", stdin="file,size,kind\nx,3,a\ny,NA,b\n")
    long = table("import", "features", stdin="instance,feature,value\nx,size,3\ny,kind,b\nx,kind,a\n")

    assert wide == long
    assert cells(wide, "instance", "size", "kind") == [("x", "3", "a"), ("y", "", "b")]
    assert table("import", "folds", stdin="instance_id,fold\nx,2\n") == [{"repeat": "1", "fold": "2", "instance": "x"}]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("instance,a\nx,1\n", ["--objective", "time"], "--limit"),
        ("instance,a\nx,fast\n", ["--objective", "min"], 'stdin:2: value "fast"'),
        ("instance,a\nx,1\nx,2\n", ["--objective", "min"], "appears twice"),
    ],
)
def test_refusals(text, flags, message):
    assert message in refusal("import", "runs", *flags, stdin=text)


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


@pytest.mark.parametrize("name", ["SAT11-INDU", "CPMP-2015", "MIP-2016", "QBF-2016"])
def test_evaluate_agrees_with_the_independent_scorer(data, tmp_path, name):
    ours, picks = scenario_scores(data / "aslib" / name, tmp_path, "--selectors blend:trees=10+schedule")

    theirs = Scenario(data / "aslib" / name).score(picks)

    assert [float(ours[key]) for key in ("loss", "single_best_loss", "oracle_loss", "gap_closed")] == pytest.approx(
        list(theirs.values())
    )


def test_a_scenario_of_maximised_quality_is_no_worse_than_its_single_best(data, tmp_path):
    assert float(scenario_scores(data / "aslib" / "OPENML-WEKA-2017", tmp_path, "")[0]["gap_closed"]) >= 0


def test_only_the_default_steps_count(data):
    assert len(table("import", "features", data / "aslib" / "SAT11-HAND")[0]) == 3 + 50


@pytest.mark.parametrize("column", ["result\nSAT\nUNKNOWN\nerror", "Solved\n1\n0\nfalse", "status\nok\nTO\nfailed"])
def test_a_failure_in_a_long_table_stays_a_failure(column):
    lines = ["instance,solver,time", "a,x,1", "a,y,2", "a,z,NA"]

    found = table(
        "import", "runs", "--limit", 5, stdin="\n".join(map(",".join, zip(lines, column.split(), strict=True)))
    )

    assert [(row["status"] == "ok", row["objective"]) for row in found] == [
        (True, "time"),
        (False, "time"),
        (False, "time"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        ",graph,optimum,note,x,y\n0,g1,4,,5,6\n1,g2,2,hard,7,3\n",
        "Table 1,costs,in km\ninstance,x,y\ng1,5,6\ng2,7,3\n",
        "graph,problem,solver,cost,time\ng1,c,x,5,1\ng1,c,y,6,NA\ng2,c,x,7,1\ng2,c,y,3,1\n",
    ],
)
def test_columns_and_rows_with_other_roles_become_no_instance_or_algorithm(text):
    found = table("import", "runs", "--objective", "min", stdin=text)

    assert cells(found, "instance", "algorithm", "value") == [
        ("g1", "x", "5"),
        ("g1", "y", "6"),
        ("g2", "x", "7"),
        ("g2", "y", "3"),
    ]


def test_wide_tables_of_different_solvers_are_joined(tmp_path):
    paths = write(tmp_path / "1.csv", "instance,x\na,1\n"), write(tmp_path / "2.csv", "instance,y\na,2\n")

    assert cells(table("import", "runs", *paths), "algorithm", "value") == [("x", "1"), ("y", "2")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"x","y"\n"g1",5,6\n"g2",7,3\n', "stdin:2: the row has 3 cells but the header 2"),
        ("instance,algorithm,score\na,x,0.9\n", "give --objective"),
        ("instance,algorithm,auc,time\na,x,0.9,3\n", "give --objective"),
        ("instance,x\na,1\nTotal,1\n", 'stdin:3: "total" looks like a summary'),
    ],
)
def test_a_table_that_could_be_misread_is_refused(text, message):
    assert message in refusal("import", "runs", stdin=text)


def test_a_matrix_without_names_is_refused_rather_than_losing_a_city(tmp_path):
    assert "add a row of names" in refusal(
        "import", "instances", write(tmp_path / "m.csv", "0,10,15\n10,0,35\n15,35,0\n")
    )


def test_a_table_of_references_keeps_its_kinds(tmp_path):
    listed = write(tmp_path / "r.csv", "instance,reference,reference_kind\natt,900,best_known\n")

    assert table("import", "instances", CASES / "att.tsp", "--references", listed)[0]["reference_kind"] == "best_known"
