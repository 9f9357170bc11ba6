"""A real Dask scheduler and two workers on this machine."""

import json
import subprocess
import sys

import pytest

from support import alive, command, rows, run, table, wait_until, without_times, write


@pytest.fixture
def cluster(tmp_path):
    dask, found = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", found]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": "/"}
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *shared], **quiet)]
    try:
        wait_until(lambda: found.exists() and found.read_text().strip().endswith("}"))
        for _ in range(2):
            processes.append(subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *shared], **quiet))
        yield json.loads(found.read_text())["address"], {worker.pid: worker for worker in processes[1:]}
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_tables(cluster, tmp_path, toy):
    address, workers = cluster
    listed = run("generate", "tsp", "--count", 12, "--sizes", 40, "--dir", "x", cwd=tmp_path).stdout
    write(tmp_path / "instances.csv", listed)
    # The first time, the middle instance hangs and names its worker: the parent of its helper.
    hang = "{ ps -o ppid= -p $PPID > part; mv part worker; sleep 600; }"
    solver = f"own=sh -c 'test $0 != {rows(listed)[6]['path']} -o -e worker || {hang}; wc -c < $0' {{path}}"
    solve = "solve", "instances.csv", "--algorithms", "greedy", "lk:kicks=9", "--command", solver
    others = (
        ("featurize", "instances.csv"),
        ("train", toy[0], "--features", toy[1], "--selectors", "blend:trees=10", "logistic"),
    )

    with subprocess.Popen(command(*solve, "--scheduler", address), stdout=-1, text=True, cwd=tmp_path) as solving:
        wait_until((tmp_path / "worker").exists, 200)
        assert solving.poll() is None
        workers[int((tmp_path / "worker").read_text())].kill()
        remote = rows(solving.communicate(timeout=200)[0])

    assert without_times(remote) == without_times(table(*solve, cwd=tmp_path))
    for stage in others:
        assert without_times(table(*stage, "--scheduler", address, cwd=tmp_path)) == without_times(
            table(*stage, cwd=tmp_path)
        )


def test_no_solver_outlives_an_interrupted_client(cluster, tmp_path):
    solver = "s=sh -c 'echo $$ > part; mv part pid; exec sleep 600'"
    solve = command("solve", write(tmp_path / "a.in", ""), "--command", solver, "--scheduler", cluster[0])

    with subprocess.Popen(solve, stdout=-1, cwd=tmp_path) as solving:
        wait_until((tmp_path / "pid").exists, 200)
        solving.kill()

    wait_until(lambda: not alive(int((tmp_path / "pid").read_text())))


def test_a_cluster_without_workers_says_so(cluster, tmp_path):
    for worker in cluster[1].values():
        worker.kill()
    solve = command("solve", write(tmp_path / "a.in", ""), "--command", "s=true", "--scheduler", cluster[0])

    with subprocess.Popen(solve, stdout=-1, stderr=-1, text=True) as solving:
        line = solving.stderr.readline()
        solving.kill()

    assert "has no worker" in line
