import re
import shlex

import pytest

from support import CASES, refusal, rows, run, table, write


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
        ("instance,a\nx,fast\n", ["--objective", "min"], 'text, not results, in "a"'),
        ("instance,a\nx,1\nx,2\n", ["--objective", "min"], "appears twice"),
    ],
)
def test_refusals(text, flags, message):
    assert message in refusal("import", "runs", *flags, stdin=text)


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

    assert cells(table("import", "runs", *paths, "--objective", "min"), "algorithm", "value") == [
        ("x", "1"),
        ("y", "2"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instance,x\ng1,5,6\ng2,7,3\n", "stdin:2: the row has 3 cells but the header 2"),
        ("instance,algorithm,value\na,x,0.9\n", "give --objective"),
        ("instance,x,y\na,3600,5\n", "give --objective"),
        ("instance,algorithm,score\na,x,0.9\n", "give --objective"),
        ("instance,algorithm,auc,time\na,x,0.9,3\n", "give --objective"),
        ("instance,x\na,1\nTotal,1\n", 'stdin:3: "Total" looks like a summary'),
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


TIME = "--objective time --limit 60"


def results(text, flags):
    """Each run as instance:algorithm=result if it succeeded, and with its status if not."""
    found = table("import", "runs", *shlex.split(flags), stdin=text.replace("|", "\n"))
    measure = "seconds" if found[0]["objective"] == "time" else "value"
    return " ".join(
        f"{row['instance']}:{row['algorithm']}={row[measure if row['status'] == 'ok' else 'status']}" for row in found
    )


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ('"instance" "x" "y"|"1" "a" 3 60', TIME, "a:x=3 a:y=timeout"),
        ('"","name","x"|"1","a",3', TIME, "a:x=3"),
        (",Unnamed: 0,Unnamed: 0.1,x|0,0,a,3", TIME, "a:x=3"),
        (",x,y|0,1.5,2|1,4,3", TIME, "0:x=1.5 0:y=2 1:x=4 1:y=3"),
        ("set,no,x|s,1,3|t,1,4", f"{TIME} --instance set no", "s/1:x=3 t/1:x=4"),
        ("file,exact,optimal|a,3,4", f"{TIME} --columns '*'", "a:exact=3 a:optimal=4"),
        ("instance,x,y,best|a,1,2,1|b,4,3,3", f"{TIME} --drop best", "a:x=1 a:y=2 b:x=4 b:y=3"),
        (",file,family,x|0,a,f,3", f"{TIME} --columns '*'", "a:x=3"),
        ("instance,x,y,solver|a,1,2,x", f"{TIME} --columns x y", "a:x=1 a:y=2"),
        ("instance,algorithm,status,value,seconds,limit,objective,grace|sum,x,ok,5,4,1,min,3", "", "sum:x=5"),
        ("instance,x,y|a,NA,2|b,,3", TIME, "a:y=2 b:x=timeout b:y=3"),
        ("instance,x,y|a,NA,2", f"{TIME} --missing failed", "a:x=timeout a:y=2"),
        ("instance,x,y|a,,2", f"{TIME} --missing not-run", "a:y=2"),
        ("instance,solver,time|a,x,3|a,VBS,3", f"{TIME} --drop VBS", "a:x=3"),
        ("instance,solver,time,status|a,x,60,ok|a,y,60.1,ok", TIME, "a:x=60 a:y=timeout"),
        ("instance,solver,time,exit|a,x,1,10|a,y,2,1", f"{TIME} --solved 10 20", "a:x=1 a:y=crash"),
        (
            "pair id,benchmark,solver,configuration,status,cpu time,wallclock time,result|"
            "1,a,s,p,complete,3,4,sat|2,a,s,q,complete,1,1,starexec-unknown|3,a,t,p,timeout (cpu),59,59,sat",
            f"{TIME} --instance benchmark --algorithm solver configuration --measure 'cpu time' "
            "--status status result --solved complete sat",
            "a:s/p=3 a:s/q=crash a:t/p=timeout",
        ),
        (
            "instance,solver,CPUTIME,TIMEOUT,MEMOUT|a,x,3,false,false|a,y,59,true,false|a,z,1,false,true",
            f"{TIME} --measure CPUTIME",
            "a:x=3 a:y=timeout a:z=memout",
        ),
        (
            "instance,solver,cost,time,status|a,w,5,60.5,timeout|a,x,,60,timeout|a,y,1,600,ok|a,z,0,1,crash",
            "--objective min --limit 60",
            "a:w=5 a:x=timeout a:y=timeout a:z=crash",
        ),
        ("instance,solver,vars,objective|a,x,9,5|a,y,9,6", "--objective max", "a:x=5 a:y=6"),
    ],
)
def test_layouts_import_with_the_right_results(text, flags, expected):
    assert results(text, flags) == expected


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("instance,x,y,z|a,1,2,1|b,70,3,3|c,61,62,60", TIME, '"z" equals the best .* --drop'),
        ("instance,x,y,z|a,1,2,2|b,4,3,4", "--objective max", '"z" equals the best'),
        ("instance,solver,time|a,x,3|a,Virtual Best,3", TIME, "--drop"),
        ("instance,greedy,optimal|a,5,4", "--objective min", '"optimal".* --columns.* --reference'),
        ("instance,x_time,x_cost|a,5,4", TIME, "--columns"),
        ("instance,tool,time|a,x,4", TIME, "--algorithm"),
        ("instance,x|a,3600", "--limit 3600", "--objective"),
        ("instance,x|a,3600", "--objective min --limit 3600", "--objective time"),
        ("instance,x|a,12.5s", TIME, 'x "12.5s" .* without a unit'),
        ("instance,x|a,1|Geo mean,1|b,1", TIME, "summary"),
        ("instance,solver,time,cputime|a,x,3,2|a,y,4,4", TIME, "--measure"),
        ("instance,solver,time_ms|a,x,3|a,y,4", TIME, "--measure"),
        ("instance,solver,time,end|a,x,3,error|a,y,4,done", TIME, "--solved"),
        ("instance,solver,time,error|a,x,3,segfault|a,y,4,", TIME, '"segfault".* in "error"'),
        ("instance,solver,time,end|a,x,3,Time limit reached", TIME, "--solved"),
        ("instance,solver,time,result|a,x,3,SAT", f"{TIME} --solved STA", "check --solved"),
        ("instance,solver,method,time|a,x,m,3", TIME, "--algorithm"),
        ("instance,x|a,1", f"{TIME} --drop y", '--drop "y" matches none'),
        ("instance,x|a,1", f"{TIME} --instance name", 'no column "name"'),
    ],
)
def test_a_table_with_two_readings_is_refused_by_the_flag_that_decides(text, flags, message):
    assert re.search(message, refusal("import", "runs", *shlex.split(flags), stdin=text.replace("|", "\n")))


def test_stderr_says_how_the_table_was_read():
    done = run("import", "runs", *TIME.split(), stdin="graph,size,x,y\ng,5,NA,2\n")

    assert done.stderr.splitlines() == [
        'asel-import: stdin: instance from "graph"; algorithms from "x", "y"; left out "size"',
        "asel-import: stdin: NA or missing results are left out as not run, unless you give --missing failed (1)",
    ]


@pytest.mark.parametrize("header", ["feature_n,tabu", "n,algo_tabu", "n,best_solver", "n,kissat runtime"])
def test_results_do_not_become_features(header):
    text = f"instance,{header}\na,1,2\n"

    assert "--columns" in refusal("import", "features", stdin=text)
    assert list(table("import", "features", "--columns", "*n", stdin=text)[0])[-1] == header.split(",")[0]
