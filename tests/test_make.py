"""The stages' Make rules."""

import os
import signal
import subprocess

from support import ENVIRONMENT, ROOT, rows, wait_until, write


def test_a_killed_make_leaves_no_table_and_goes_on_from_there(tmp_path):
    (study := tmp_path / "study").mkdir()
    write(study / "instances.csv", "instance,path\n" + "".join(f"{name},{study}/instances.csv\n" for name in "abc"))
    solver = write(
        tmp_path / "solver.sh", f"cd {tmp_path}; echo $1 >> log; test $1 != b -o -e again || sleep 600; echo 1"
    )
    make = ["make", f"OUT={tmp_path}", "JOBS=1", f"SOLVE=--command 's=sh {solver} {{instance}}'", f"{study}/labels.csv"]
    options = {"cwd": ROOT, "env": ENVIRONMENT | {"MAKEFLAGS": ""}, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen(make, start_new_session=True, **options) as killed:
        wait_until(lambda: (tmp_path / "log").exists() and "b" in (tmp_path / "log").read_text())
        os.killpg(killed.pid, signal.SIGKILL)
    assert [path.name for path in study.glob("*.csv")] == ["instances.csv"]
    write(tmp_path / "again", "")
    subprocess.run(make, check=True, **options)

    assert (tmp_path / "log").read_text().split() == list("abbc")
    assert [row["instance"] for row in rows((study / "labels.csv").read_text())] == list("abc")
    assert sorted(path.name for path in study.glob("*.*")) == ["instances.csv", "labels.csv", "runs.csv"]
    assert "up to date" in subprocess.run(make, check=True, **options).stdout
