"""Running the scripts, and making small inputs for them."""

import csv
import io
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import asel

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
CONSTRUCTIONS = ["nearest_neighbor", "greedy", "insertion", "christofides"]


def public_data(root=ROOT):
    """The folder of the public benchmarks: ASEL_DATA, or else the checkout's once make data has finished, or None."""
    if os.environ.get("ASEL_DATA"):
        return Path(os.environ["ASEL_DATA"]).resolve()
    listed = rows((root / "data" / "sources.csv").read_text())
    return root / "data" if all((root / "data" / row["file"]).exists() for row in listed) else None


def command(script, *args):
    return [sys.executable, str(ROOT / "bin" / f"asel_{script.replace('-', '_')}.py"), *map(str, args)]


def run(script, *args, stdin="", status=0, **options):
    done = subprocess.run(command(script, *args), input=stdin, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done


def shell(text, cwd, status=0, **variables):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", text],
        cwd=cwd,
        env=ENVIRONMENT | variables,
        capture_output=True,
        text=True,
        input="",
    )
    assert done.returncode == status, done.stderr
    return done


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def table(script, *args, **options):
    return rows(run(script, *args, **options).stdout)


def refusal(script, *args, **options):
    """The one line with which a script turns its input down."""
    done = run(script, *args, status=2, **options)
    assert done.stdout == ""
    [line] = done.stderr.splitlines()
    return line


def without_times(found):
    return [{name: cell for name, cell in row.items() if not name.endswith(("seconds", "_mb"))} for row in found]


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def matrix_of(instance):
    n = instance.size
    return instance.weights(*np.indices((n, n)).reshape(2, -1)).reshape(n, n)


def random_tsp(seed, n=None):
    """By turns: matrices with ties, without the triangle inequality or with hubs, and points under every metric."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(2, 70))
    kind = seed % 12
    if kind < 4:
        hub = rng.random(n) * 5 * (kind == 3)
        weights = rng.integers(0, [3, 40][kind], (n, n)) if kind < 2 else rng.random((n, n)) ** 3 + hub + hub[:, None]
        return asel.tsp_from_matrix(np.triu(weights, 1) + np.triu(weights, 1).T)
    metric = ["EUC_2D", "CEIL_2D", "ATT", "MAN_3D", "MAX_2D", "GEO", "EXACT_2D", "GREAT_CIRCLE"][kind - 4]
    shape = n, 3 if metric == "MAN_3D" else 2
    return asel.tsp_from_points(
        rng.integers(-2, 2, shape) * 30 + rng.integers(0, 9, shape) * rng.choice([0.37, 1]), metric
    )


def toy_study(folder, n=120, seed=0):
    """Three algorithms, each best in a third of the range of the feature u. Returns the labels' and features' paths."""
    rng = np.random.default_rng(seed)
    u, noise = rng.random((2, n))
    runs = ["instance,family,algorithm,value,reference,reference_kind"]
    for i in range(n):
        for place, name in enumerate("abc"):
            value = 105 + 40 * abs(u[i] - (2 * place + 1) / 6) + rng.random()
            runs.append(f"i{i:03},f{i % 3},{name},{value},100,optimal")
    features = ["instance,u,noise,kind"] + [
        f"i{i:03},{u[i]},{noise[i]},{'lo' if u[i] < 0.5 else 'hi'}" for i in range(n)
    ]
    labels = run("label", stdin="\n".join(runs)).stdout
    return write(folder / "labels.csv", labels), write(folder / "features.csv", "\n".join(features) + "\n")
