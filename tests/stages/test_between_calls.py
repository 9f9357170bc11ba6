"""What one call leaves for the next: resumed tables, exported scenarios, and work that a slip must not cost."""

import pytest

from support import refusal, rows, shell, table, write


@pytest.fixture
def sh(tmp_path):
    write(tmp_path / "a.txt", "1 2\n")
    write(tmp_path / "c.txt.gz", "not compressed")
    return lambda text, status=0: shell(text, tmp_path, status, XDG_CACHE_HOME=str(tmp_path / "cache"))


def test_a_command_that_is_told_its_sense_runs_again_under_the_other(sh):
    solve = """asel-solve a.txt --command 's=sh -c "test $0 = max && echo 100 || echo 1" {sense}'"""
    sh(f"{solve} > old.csv")

    [row] = rows(sh(f"{solve} --objective max --resume old.csv").stdout)

    assert row["value"] == "100"


def test_a_forgotten_flag_does_not_cost_the_journal(sh):
    solve = "asel-solve a.txt --command 'x=echo 1'"
    sh(f"{solve} --seed 5; {solve} --resume")

    assert "kept 1 finished runs; 0 to run" in sh(f"{solve} --seed 5 --resume").stderr


@pytest.mark.parametrize("stage", ["asel-solve --command 'x=echo 1'", "asel-featurize --set text"])
def test_resuming_without_an_unreadable_file_leaves_it_out(sh, stage):
    sh(f"{stage} a.txt c.txt.gz > old.csv || true")

    assert [row["instance"] for row in rows(sh(f"{stage} a.txt --resume old.csv").stdout)] == ["a"]


def test_features_that_ran_out_of_memory_are_tried_again_with_more(sh):
    featurize = """asel-featurize a.txt --set text --command 'sh -c "sleep 0.3; echo size,4"'"""
    sh(f"{featurize} --memory 0.01 > old.csv")

    [row] = rows(sh(f"{featurize} --memory 1000 --resume old.csv").stdout)

    assert (row["size"], row["note"]) == ("4", "")


def test_a_late_value_does_not_win_after_an_export(sh, tmp_path):
    runs = "".join(f"{name},late,1,50,10\n{name},prompt,2,5,10\n" for name in "ij")
    write(tmp_path / "runs.csv", f"instance,algorithm,value,seconds,limit\n{runs}")
    write(tmp_path / "features.csv", "instance,size\ni,1\nj,2\n")
    sh("asel-export runs.csv --features features.csv --dir scenario")

    labels = rows(sh("asel-import runs scenario | asel-label").stdout)

    assert {row["algorithm"] for row in labels if row["is_best"] == "1"} == {"prompt"}


def test_a_timeout_under_a_short_limit_loses_to_a_success_under_a_long_one():
    runs = "instance,algorithm,status,seconds,limit,objective\ni,a,timeout,1,1,time\ni,b,ok,50,100,time\n"

    assert [(row["loss"], row["is_best"]) for row in table("label", stdin=runs)] == [("1000", "0"), ("50", "1")]
    assert "at least 1" in refusal("label", "--par", 0.5, stdin=runs)


def test_a_file_for_each_seed_gives_repetitions(sh, tmp_path):
    for seed, value in (7, 10), (8, 20):
        write(tmp_path / f"{seed}.csv", f"instance,algorithm,seed,value\ni,a,{seed},{value}\n")

    [row] = rows(sh("asel-import runs 7.csv 8.csv --objective min | asel-label").stdout)

    assert (row["runs"], row["value"]) == ("2", "15")


@pytest.mark.parametrize(("kind", "flag"), [("runs", "--references"), ("instances", "--reference")])
def test_import_refuses_the_flags_of_another_table(kind, flag):
    assert f"{flag} does not apply to {kind}" in refusal("import", kind, "x.csv", flag, "best")


@pytest.mark.parametrize("flags", ["--details a.txt", "--save a.txt/model.npz", "--save ."])
def test_train_refuses_a_path_that_it_cannot_write_before_any_work(sh, flags):
    assert "cannot be written" in sh(f"asel-train no-such-labels.csv {flags}", status=2).stderr


def test_a_dropped_column_can_be_left_out_by_and_does_not_stop_the_report(sh, tmp_path):
    labels = "".join(f"i{n},a,{n % 2}\ni{n},b,{1 - n % 2}\n" for n in range(210))
    write(tmp_path / "labels.csv", f"instance,algorithm,loss\n{labels}")
    features = "".join(f"i{n},{n % 2},{n},t{n},s{n % 3}\n" for n in range(210))
    write(tmp_path / "features.csv", f"instance,odd,size,tag,source\n{features}")

    sh("asel-train labels.csv --features features.csv --selectors tree --leave-out source --drop tag source > p.csv")

    assert len({row["fold"] for row in rows((tmp_path / "p.csv").read_text())}) == 3
    assert "Instances with similar features lie close together" in sh("mv p.csv predictions.csv; asel-report .").stdout


def test_a_suffix_of_a_command_may_have_its_dot(sh, tmp_path):
    write(tmp_path / "p.toml", '[solvers.s]\ncommand = { ".txt" = "echo 7" }\n')

    assert rows(sh("asel-solve a.txt --portfolio p.toml").stdout)[0]["value"] == "7"
