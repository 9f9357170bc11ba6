"""Finished work is kept, and stale work is never reused."""

import subprocess

import pytest

from support import CASES, command, refusal, rows, run, shell, table, wait_until, without_times, write

SOLVE = "asel-solve a.in b.in --command 's=sh solver.sh {path}'"
FEATURIZE = "asel-featurize a.in b.in c.in --command 'sh describe.sh {path}'"


@pytest.fixture
def study(tmp_path):
    """Runs a line of shell, and returns its result with the files that it worked on."""
    for name, value in zip("abc", "123", strict=True):
        write(tmp_path / f"{name}.in", f"{value}\n")
    write(tmp_path / "solver.sh", "echo $1 >> log; test -e $1.slow && sleep 600; cat $1")
    write(tmp_path / "describe.sh", "echo $1 >> log; test -e $1.slow && sleep 600; sed s/^/size,/ $1; cat $1.more; :")

    def call(text, status=0):
        write(tmp_path / "log", "")
        done = shell(text, tmp_path, status, XDG_CACHE_HOME=str(tmp_path / "cache"))
        return done, [name[0] for name in (tmp_path / "log").read_text().split()]

    return call


@pytest.mark.parametrize(
    ("change", "flags", "again"),
    [
        ("touch a.in solver.sh", "", []),
        ("echo 5 > b.in", "", ["b"]),
        ("echo '; :' >> solver.sh", "", ["a", "b"]),
        ("sed -i /^a,/d old.csv", "", ["a"]),
        (":", "--ok-status 0 10", ["a", "b"]),
        (":", "--seed 2", ["a", "b"]),
        (":", "--limit 500", []),
    ],
)
def test_exactly_what_changed_is_run_again(study, change, flags, again):
    study(f"{SOLVE} > old.csv; {change}")

    resumed, ran = study(f"{SOLVE} {flags} --resume old.csv")

    assert ran == again
    assert f"kept {2 - len(again)} finished runs" in resumed.stderr
    assert without_times(rows(resumed.stdout)) == without_times(rows(study(f"{SOLVE} {flags}")[0].stdout))


def test_a_changed_command_replaces_its_crashes(study):
    study("asel-solve a.in --command 's=cat {path} absent' > old.csv")

    resumed, _ = study("asel-solve a.in --command 's=cat {path}' --resume old.csv")

    assert [(row["status"], row["value"]) for row in rows(resumed.stdout)] == [("ok", "1")]


def test_raising_the_limit_reruns_only_the_timeouts(study):
    study(f"touch b.in.slow; {SOLVE} --objective time --limit 2 > old.csv; rm b.in.slow")

    resumed, ran = study(f"{SOLVE} --objective time --limit 60 --resume old.csv")

    assert ran == ["b"]
    assert [(row["status"], row["limit"]) for row in rows(resumed.stdout)] == [("ok", "60")] * 2


def test_a_value_that_was_planned_for_another_limit_is_not_kept(study):
    study("asel-solve a.in --command 's=echo {limit}' --limit 50 > old.csv")

    resumed, _ = study("asel-solve a.in --command 's=echo {limit}' --limit 60 --resume old.csv")

    assert rows(resumed.stdout)[0]["value"] == "60"


def test_other_runs_are_kept_unless_their_instance_changed(study):
    study("asel-solve a.in b.in c.in --command 'other=cat {path}' > old.csv; echo 5 > b.in")

    resumed, _ = study(f"{SOLVE} --resume old.csv")

    found = [(row["instance"], row["algorithm"]) for row in rows(resumed.stdout)]
    assert found == [("a", "other"), ("c", "other"), ("a", "s"), ("b", "s")]


def test_a_table_without_fingerprints_is_completed(study):
    study(f"{SOLVE} | cut -d, -f1-14 | sed /^b,/d > old.csv")

    resumed, ran = study(f"{SOLVE} --resume old.csv")

    assert (ran, "1 have no fingerprint" in resumed.stderr) == (["b"], True)


def test_runs_survive_a_refusal_down_the_pipe(study):
    refused, _ = study(f"{SOLVE} | asel-label --algorithms misspelt", 2)

    resumed, ran = study(f"{SOLVE} --resume | asel-label")

    assert "--resume" in refused.stderr
    assert (ran, [row["value"] for row in rows(resumed.stdout)]) == ([], ["1", "2"])


def test_runs_survive_the_shell_emptying_their_table(study, tmp_path):
    study(f"{SOLVE} --command 'other=cat {{path}}' > old.csv")
    before = (tmp_path / "old.csv").read_text()

    _, ran = study(f"{SOLVE} --resume old.csv > old.csv")

    assert (ran, sorted((tmp_path / "old.csv").read_text().splitlines())) == ([], sorted(before.splitlines()))


def test_built_in_runs_are_kept(tmp_path):
    old = write(tmp_path / "old.csv", run("solve", CASES / "att.tsp", "--algorithms", "greedy", "insertion").stdout)

    found = table("solve", CASES / "att.tsp", "--algorithms", "insertion", "christofides", "--resume", old)

    assert (found[:2], found[2]["algorithm"]) == (rows(old.read_text()), "christofides")


def test_a_killed_featurize_has_streamed_its_rows_and_resumes(study, tmp_path):
    write(tmp_path / "c.in.slow", "")
    arguments = "a.in", "b.in", "c.in", "--command", "sh describe.sh {path}"
    with (tmp_path / "old.csv").open("w") as output:
        featurize = subprocess.Popen(command("featurize", *arguments), stdout=output, cwd=tmp_path)
    wait_until(lambda: (tmp_path / "old.csv").read_text().endswith("\nc,"))
    featurize.kill()
    featurize.wait()

    assert "cut short" in refusal("predict", tmp_path / "old.csv", "--model", "tsp")
    resumed, _ = study(f"mv c.in.slow gone; echo 7 > a.in; {FEATURIZE} --resume old.csv")

    assert "kept 1 finished rows; 2 to compute" in resumed.stderr
    assert [row["size"] for row in rows(resumed.stdout)] == ["7", "2", "3"]


def test_a_feature_that_appears_late_gets_its_column(study, tmp_path):
    piped, _ = study(f"echo extra,9 > b.in.more; {FEATURIZE} > features.csv; {FEATURIZE} | cat", 2)

    resumed, ran = study(f"{FEATURIZE} --resume | cat")

    assert ("--resume" in piped.stderr, ran) == (True, [])
    for text in (resumed.stdout, (tmp_path / "features.csv").read_text()):
        assert [(row["size"], row["extra"]) for row in rows(text)] == [("1", ""), ("2", "9"), ("3", "")]


@pytest.mark.parametrize("taken", [200, 5000, 70_001, 300_000])
def test_a_killed_writer_leaves_a_table_that_is_refused(tmp_path, taken):
    runs = write(tmp_path / "runs.csv", "instance,algorithm,value\n" + "".join(f"{i},a,1\n" for i in range(30_000)))
    with subprocess.Popen(command("label", runs), stdout=-1, bufsize=0) as label:
        written = b""
        while len(written) < taken:
            written += label.stdout.read(taken - len(written))
        label.kill()
        written += label.stdout.read()

    assert written.rpartition(b"\n")[2].count(b",") < written.partition(b"\n")[0].count(b",")
    assert "cut short" in refusal("train", write(tmp_path / "labels.csv", written), "--selectors", "single_best")
