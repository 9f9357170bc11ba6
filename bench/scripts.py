"""The scripts as users run them, start-up included."""

import csv
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean

import numpy as np

from asel.io import csv_writer, files, sheet
from asel.io.columns import Text
from asel.running.parallel import Pool
from bench.measure import Rows, cpu_ms, shell

ROOT = Path(__file__).parent.parent
SAMPLE = shlex.quote(str(ROOT / "data" / "samples" / "towns.tsp"))
STORED = shlex.quote(str(ROOT / "tests" / "format-1"))


def start_up(data: Path, folder: Path) -> Rows:
    """CPU milliseconds on small inputs, and as a multiple of importing numpy."""
    shell(f"asel-featurize {SAMPLE} > towns.csv; asel-solve {SAMPLE}", folder)
    helps = [f"asel-{path.stem[5:].replace('_', '-')} --help" for path in (ROOT / "bin").glob("*.py")]
    commands = {
        "python -c 'import numpy'": "python -c 'import numpy'",
        "the slowest --help": max(helps, key=lambda command: shell(command, folder, 3).cpu_seconds),
        "import runs": f"asel-import runs {STORED}/runs.csv",
        "label": f"asel-label {STORED}/runs.csv",
        "evaluate": f"asel-evaluate {STORED}/predictions.csv --labels {STORED}/labels.csv",
        "test-significance": f"asel-test-significance {STORED}/scores.csv",
        "predict --model tsp": "asel-predict towns.csv --model tsp",
        "solve, one file": f"asel-solve {SAMPLE}",
        "featurize, then predict": f"asel-featurize {SAMPLE} | asel-predict --model tsp",
    }
    costs = {name: 1000 * shell(command, folder, 9).cpu_seconds for name, command in commands.items()}
    return [
        {"command": name, "ms": ms, "times_numpy": ms / costs["python -c 'import numpy'"]} for name, ms in costs.items()
    ]


def commands(data: Path, folder: Path) -> Rows:
    """Wall milliseconds that asel adds to a solver: for each of 10,000 short runs, and before asel-run's first."""
    (folder / "files").mkdir()
    for number in range(1000):
        (folder / "files" / f"{number}.in").write_text(f"{number}\n")
    (folder / "p.toml").write_text(
        'objective = "time"\nlimit = 60\n' + "".join(f'[solvers.{name}]\ncommand = "/bin/true"\n' for name in "abcde")
    )
    bare = shell("for run in {1..10000}; do /bin/true; done", folder).seconds
    solved = shell("asel-solve files --portfolio p.toml --repetitions 2 > runs.csv", folder).seconds
    shell(
        "asel-featurize files --set text > f.csv; asel-label runs.csv | asel-train --features f.csv --save m.npz",
        folder,
    )
    numpy = shell("python -c 'import numpy'", folder, 15).seconds
    asel_run = "asel-run files/7.in --model m.npz --portfolio"
    run = shell(f"{asel_run} p.toml", folder, 15).seconds
    (folder / "clock.toml").write_text((folder / "p.toml").read_text().replace("/bin/true", "date +%s.%N"))
    start = min(_until_it_prints_the_time(f"{asel_run} clock.toml", folder) for _ in range(15))
    return [
        {"command": "solve, for each run", "ms": (solved - bare) / 10},
        {"command": "run, until its solver starts", "ms": 1000 * start, "times_numpy": start / numpy},
        {"command": "run, from start to end", "ms": 1000 * run, "times_numpy": run / numpy},
    ]


def _until_it_prints_the_time(command: str, folder: Path) -> float:
    began = time.time()
    return float(subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, check=True).stdout) - began


def _write_runs(folder: Path, runs: int, repetitions: int) -> None:
    """Ten algorithms, in the layout of asel-solve, and the picks of as many selectors."""
    rng, count = np.random.default_rng(0), runs // (10 * repetitions)
    instance, algorithm, repetition = np.indices((count, 10, repetitions)).reshape(3, -1)
    names = [f"instance_{number}" for number in range(count)]
    solvers = [f"solver_{number}" for number in range(10)]
    blank = Text.filled("", runs)
    table = {
        "instance": Text(names, instance),
        "family": Text(["even", "odd"], instance % 2),
        "group": blank,
        "reference": blank,
        "reference_kind": blank,
        "algorithm": Text(solvers, algorithm),
        "repetition": repetition + 1,
        "seed": rng.integers(2**31, size=runs),
        "status": Text(["ok", "timeout"], (rng.random(runs) < 0.05).astype(int)),
        "value": rng.uniform(1000, 2000, runs),
        "seconds": rng.uniform(0, 60, runs).round(7),
        "limit": np.full(runs, 60),
        "objective": Text.filled("min", runs),
        "note": blank,
    }
    files.write(folder / "runs.csv", csv_writer.csv_text(table))
    selector, instance = np.indices((10, count)).reshape(2, -1)
    picks = {"selector": Text(solvers, selector), "fold": instance % 10 + 1, "instance": Text(names, instance)}
    picks |= {
        "algorithm": Text(solvers, rng.integers(10, size=len(instance))),
        "confidence": rng.random(len(instance)).round(6),
    }
    files.write(folder / "predictions.csv", csv_writer.csv_text(picks))


def _reader_seconds(folder: Path, *names: str) -> float:
    def read() -> None:
        for name in names:
            with (folder / name).open(newline="") as file:
                for _ in csv.reader(file):
                    pass

    return cpu_ms(read, 2) / 1000


def large_tables(data: Path, folder: Path) -> Rows:
    """CPU seconds on 100,000 and a million runs, and as a multiple of a bare pass of csv.reader over the input."""
    stages = {
        "label": ("asel-label runs.csv > labels.csv", "runs.csv"),
        "evaluate": ("asel-evaluate predictions.csv --labels labels.csv", "predictions.csv", "labels.csv"),
        "test-significance": ("asel-test-significance scores.csv", "scores.csv"),
    }
    rows = []
    for repetitions in (1, 10):
        found = {name: {"script": name, "repetitions": repetitions} for name in stages}
        for runs in (100_000, 1_000_000):
            _write_runs(folder, runs, repetitions)
            for name, (command, *inputs) in stages.items():
                if name == "test-significance":
                    shell(f"{stages['evaluate'][0]} --by instance > scores.csv", folder)
                cost = shell(command, folder, 2)
                found[name][f"seconds_{runs}"] = cost.cpu_seconds
                if runs > 100_000:
                    found[name] |= {
                        "megabytes": cost.megabytes,
                        "times_csv_reader": cost.cpu_seconds / _reader_seconds(folder, *inputs),
                    }
        rows += found.values()
    return rows


def growth(data: Path, folder: Path) -> Rows:
    """Seconds and megabytes of each script on 200 TSP instances of 100 cities, and on ten times as many."""
    stages = {
        "generate": "asel-generate tsp --families uniform blobs noisy_matrix random "
        "--sizes 100 --count {} --dir x > instances.csv",
        "import": "cut -d, -f5 instances.csv | sed 1d | xargs -s 120000 asel-import instances",
        "solve": "asel-solve instances.csv > runs.csv",
        "featurize": "asel-featurize instances.csv > features.csv",
        "label": "asel-label runs.csv > labels.csv",
        "train": "asel-train labels.csv --features features.csv --selectors single_best blend > predictions.csv",
        "evaluate": "asel-evaluate predictions.csv --labels labels.csv > scores.csv",
        "test-significance": "asel-test-significance scores.csv > tests.csv",
        "predict": "asel-predict features.csv --model tsp",
        "report": "asel-report .",
        "export": "asel-export runs.csv --features features.csv --dir scenario",
    }
    rows = {name: {"script": name} for name in stages}
    for count in (200, 2000):
        for name, command in stages.items():
            cost = shell(command.format(count), folder, 2 if count == 200 else 1)
            rows[name] |= {f"seconds_{count}": cost.seconds, f"megabytes_{count}": cost.megabytes}
    return list(rows.values())


def make_all(data: Path, folder: Path) -> Rows:
    """`make all` as it is, and on ten times as many instances. Compiled code is cached."""

    def make(name: str, scale: int) -> dict:
        return {"scale": scale, **vars(shell(f"make all OUT={shlex.quote(str(folder / name))} SCALE={scale}", ROOT))}

    make("compiling", 1)
    return [make("usual", 1), make("large", 10)]


def workloads(data: Path, folder: Path) -> Rows:
    """Whole jobs. Compiled code is cached, but for the first use."""
    public, rows = shlex.quote(str(data)), []
    named = set(sheet.read([data / "tsp-paper" / "dataset.csv"]).text("file").names)
    paths = shlex.join(str(path) for path in (data / "tsplib").glob("*.tsp") if path.stem in named)
    shell(f"asel-import instances {public}/solomon/*.txt --customers 25 50 100 --dir solomon > solomon.csv", folder)
    everything = (
        f"asel-solve {SAMPLE} {public}/tsplib/si175.tsp solomon/C101_25.vrp --algorithms "
        "nearest_neighbor greedy insertion christofides two_opt or_opt lk sa_geni; "
        f"asel-featurize {SAMPLE} solomon/C101_25.vrp"
    )
    shell(everything, folder)
    largest = f"{public}/tsplib/pla85900.tsp"
    long = "asel-solve solomon.csv --algorithms sa_geni:steps=20000 --jobs"
    jobs = {
        "the TSP paper's 100 files: solve and featurize": f"asel-solve {paths}; asel-featurize {paths}",
        "the VRPTW paper's 15,120 runs": "asel-solve solomon.csv --repetitions 30",
        "pla85900: solve and featurize": f"asel-solve {largest}; asel-featurize {largest}",
        "first use: the four constructions": f"rm -rf cache; XDG_CACHE_HOME=$PWD/cache asel-solve {SAMPLE}",
        "first use: every kernel": f"rm -rf cache; export XDG_CACHE_HOME=$PWD/cache; {everything}",
        "168 long runs, --jobs 1": f"{long} 1",
        "168 long runs, --jobs 2": f"{long} 2",
    }
    for name, command in jobs.items():
        rows.append({"job": name, **vars(shell(command, folder))})
    return rows


def _race(scenario: Path, folder: Path) -> dict | None:
    folder.mkdir()
    source = shlex.quote(str(scenario))
    shell(f"for t in runs features folds; do asel-import $t {source} > $t.csv; done", folder)
    if sheet.read([folder / "runs.csv"]).text("objective").at(0) != "time":
        return None
    train = "asel-label runs.csv | tee labels.csv | asel-train --features features.csv --splits folds.csv"
    cost = shell(f"{train} | asel-evaluate --labels labels.csv --by selector > scores.csv", folder)
    printed = subprocess.check_output([sys.executable, "-m", "bench.asf_peer", scenario], cwd=ROOT).split()
    closed = sheet.read([folder / "scores.csv"]).numbers("gap_closed")[0]
    theirs = dict(zip(("asf", "asf_presolved", "asf_seconds"), map(float, printed[1:]), strict=True))
    return {"scenario": scenario.name, "blend+schedule": closed, "asel_seconds": cost.cpu_seconds, **theirs}


def selectors(data: Path, folder: Path) -> Rows:
    """Closed gap and CPU seconds on ASlib's runtime scenarios, two at a time. Only ours count start-up and scoring."""
    scenarios = sorted((data / "aslib").iterdir(), key=lambda path: -(path / "algorithm_runs.arff").stat().st_size)
    races = Pool(2).map(_race, [(scenario, folder / scenario.name) for scenario in scenarios], threads=True)
    rows = sorted(filter(None, races), key=lambda row: row["scenario"])
    means = {name: fmean(row[name] for row in rows) for name in rows[0] if name != "scenario"}
    return [*rows, {"scenario": "mean", **means}]
