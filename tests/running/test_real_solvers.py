"""The shipped portfolios with the real programs. A solver that is not installed is skipped."""

import gzip
import itertools
import lzma
import random

import pytest

from asel.running import commands, portfolio, processes, supervisor
from support import ROOT, rows, run, table, write

HARD = ROOT / "tests" / "faults" / "files" / "hard.lp"  # market split: solutions come at once, the proof does not
SAT, MIP = (portfolio.load(name, needs_solvers=False) for name in ("sat", "mip"))


def each_solver(shipped):
    absent = [pytest.param(name, marks=pytest.mark.skip(f"{name} is not installed")) for name in shipped.absent]
    return pytest.mark.parametrize("solver", [*shipped.solvers, *absent])


def solve(folder, files, name, solver, *flags):
    """The rows by instance. The folder's name and the files' have spaces."""
    (folder := folder / "my files").mkdir(exist_ok=True)
    paths = [write(folder / file, content) for file, content in files.items()]
    found = table("solve", *paths, "--portfolio", name, "--algorithms", solver, *flags)
    return {row["instance"]: row for row in found}


def outcome(row):
    return round(float(row["value"]), 6) if row["status"] == "ok" else row["status"]


def lp(sense, objective, constraints="6 x + 4 y <= 24\n x + 2 y <= 6", integers="General\n x y\n"):
    """The greatest 5 x + 4 y is 21 at (3, 1.5), and in whole numbers 20 at (4, 0)."""
    return f"{sense}\n obj: {objective}\nSubject To\n {constraints}\n{integers}End\n"


def mps(header, costs=(5, 4), limits=((6, 4, 24), (1, 2, 6)), *, upper=9, constant=0, free=False):
    """By default the integer program of `lp`. Each of the limits is a row's factors and then its upper bound."""

    def line(first, second, number, kind=""):
        return f" {kind} long_{first} {second} {number}" if free else f" {kind:2} {first:8}  {second:8}  {number:>12}"

    marker = "    MARKER    'MARKER'                 '{}'".format
    lines = ["NAME          TEST", *header.splitlines(), "ROWS", " N  obj", *(f" L  c{i}" for i in range(len(limits)))]
    lines += ["COLUMNS", marker("INTORG")]
    for j, cost in enumerate(costs):
        lines.append(line(f"col_{j:04}", "obj", cost))
        lines += [line(f"col_{j:04}", f"c{i}", row[j]) for i, row in enumerate(limits)]
    lines += [marker("INTEND"), "RHS", *(line("rhs", f"c{i}", row[-1]) for i, row in enumerate(limits))]
    lines += [line("rhs", "obj", -constant)] if constant else []
    bounded = [f"{'long_' * free}col_{j:04}" for j in range(len(costs))]
    return "\n".join([*lines, "BOUNDS", *(line("bound", name, upper, "UP") for name in bounded), "ENDATA", ""])


CONTRADICTION = "x + y <= 1\n x + y >= 2"
MODELS = {  # the text, its sense and the outcome
    "a b.lp": (lp("\\ a comment\n\nMaximize", "5 x + 4 y"), "max", 20),
    "marked.lp": (lp("\ufeffMaximize", "5 x + 4 y"), "max", 20),
    "packed.lp.gz": (gzip.compress(lp("MAXIMIZE", "5 x + 4 y").encode()), "max", 20),
    "negative.lp": (lp("Minimize", "- 5 x - 4 y"), "min", -20),
    "zero.lp": (lp("Minimize", "5 x + 4 y"), "min", 0),
    "pure.lp": (lp("max", "5 x + 4 y", integers=""), "max", 21),
    "digits.lp": (lp("Maximize", "1234567891 x + 0.25 y", "x <= 1\n y <= 1"), "max", 1234567891.25),
    "infeasible.lp": (lp("Minimize", "x + y", CONTRADICTION), "min", "infeasible"),
    "infeasible pure.lp": (lp("Minimize", "x + y", CONTRADICTION, integers=""), "min", "infeasible"),
    "odd.lp": (lp("Minimize", "x + y", "2 x + 2 y = 1"), "min", "infeasible"),
    "unbounded.lp": (lp("Maximize", "x + y", "x - y <= 1"), "max", "crash"),
    "unbounded pure.lp": (lp("Maximize", "x + y", "x - y <= 1", integers=""), "max", "crash"),
    "no sense.mps.xz": (lzma.compress(mps("", (-5, -4)).encode()), "min", -20),
    "min.mps": (mps("OBJSENSE\n    MIN"), "min", 0),
    "two lines.mps": (mps("OBJSENSE\n    MAX"), "max", 20),
    "one line.mps": (mps("OBJSENSE MAX"), "max", 20),
    "two long lines.mps": (mps("OBJSENSE\n    MAXIMIZE"), "max", 20),
    "one long line.mps": (mps("OBJSENSE MAXIMIZE"), "max", 20),
    "free.mps": (mps("OBJSENSE\n    MAX", free=True), "max", 20),
}


@each_solver(MIP)
def test_small_models_get_their_sense_and_their_optimum(tmp_path, solver):
    found = solve(tmp_path, {name: model[0] for name, model in MODELS.items()}, "mip", solver, "--limit", 60.5)

    assert {name: (row["objective"], outcome(row)) for name, row in found.items()} == {
        name.partition(".")[0]: model[1:] for name, model in MODELS.items()
    }
    assert {row["answer"] for row in found.values() if row["status"] == "ok"} == {"optimal"}


@each_solver(MIP)
def test_a_constant_in_the_objective_is_counted_or_the_file_is_refused(tmp_path, solver):
    files = {
        "last.lp": lp("Minimize", "- 5 x - 4 y + 7"),
        "first.lp": lp("Minimize", "7 - 5 x - 4 y"),
        "rhs.mps": mps("", (-5, -4), constant=7),
    }
    refused = {"scip": {"first"}, "cbc": {"last", "first"}, "glpk": {"last", "first", "rhs"}}.get(solver, ())

    found = solve(tmp_path, files, "mip", solver, "--limit", 60)

    assert {name: str(outcome(row)) in ("crash", "skipped") or outcome(row) for name, row in found.items()} == {
        name: True if name in refused else -13 for name in ("last", "first", "rhs")
    }


@each_solver(MIP)
def test_a_file_that_a_solver_would_take_for_another_problem_gives_no_value(tmp_path, solver):
    files = {"pulp.mps": "*SENSE:Maximize\n" + mps(""), "junk.lp": "hello\n", "empty.lp": ""}

    found = solve(tmp_path, files, "mip", solver, "--limit", 60)

    assert (found["pulp"]["objective"], outcome(found["pulp"])) == (
        "max",
        20 if solver in ("cbc", "glpk") else "skipped",
    )
    assert found["junk"]["value"] == found["empty"]["value"] == ""


def market_split(sign, suffix):
    """Five sums of 40 items, each to be filled up to its half, and one item more that is worth 1000 and needs nothing.

    The LP bound is 1000 + the halves, and is returned too. One such model in thousands reaches it.
    """
    draw = random.Random(1)
    sums = [[draw.randint(1, 999) for _ in range(40)] for _ in range(5)]
    limits = [(*row, 0, sum(row) // 2) for row in sums]
    costs = [sign * cost for cost in (*map(sum, zip(*sums, strict=True)), 1000)]
    bound = 1000 + sum(row[-1] for row in limits)
    if suffix == "mps":
        return mps("OBJSENSE\n    MAX" if sign > 0 else "", costs, limits, upper=1), bound

    def total(factors):
        return " ".join(f"{factor:+} x{j}" for j, factor in enumerate(factors))

    constraints = "\n ".join(f"{total(row[:-1])} <= {row[-1]}" for row in limits)
    binaries = "Binary\n " + " ".join(f"x{j}" for j in range(len(costs))) + "\n"
    return lp("Maximize" if sign > 0 else "Minimize", total(costs), constraints, binaries), bound


@pytest.mark.skipif(not MIP.solvers, reason="no MIP solver is installed")
@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_incumbents_at_one_second_are_recorded_and_ranked(tmp_path, sign, suffix):
    text, bound = market_split(sign, suffix)
    path = write(tmp_path / f"a.{suffix}", text)

    runs = run("solve", path, "--portfolio", "mip", "--limit", 1, "--grace", 60, "--jobs", 2).stdout

    assert {row["algorithm"]: row["status"] for row in rows(runs)} == dict.fromkeys(MIP.solvers, "ok")
    profits = {row["algorithm"]: sign * outcome(row) for row in rows(runs)}
    assert all(0 <= profit < bound and profit.is_integer() for profit in profits.values())
    assert {row["algorithm"]: row["is_best"] == "1" for row in table("label", stdin=runs)} == {
        name: profit == max(profits.values()) for name, profit in profits.items()
    }


@each_solver(MIP)
def test_without_a_solution_no_bound_is_taken_for_a_value(tmp_path, solver):
    text, _ = market_split(-1, "lp")
    files = {"exact.lp": text.replace("<=", "=")}

    [row] = solve(tmp_path, files, "mip", solver, "--limit", 0.5, "--grace", 60).values()

    assert (row["status"], row["value"]) == ("timeout", "")


@each_solver(MIP)
@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_under_time_a_proof_is_a_success_and_giving_up_is_not(tmp_path, solver, clock):
    flags = "--objective", "time", "--clock", clock, "--limit"
    easy = {name: MODELS[name][0] for name in ("pure.lp", "one line.mps", "odd.lp")}

    [hard] = solve(tmp_path, {"hard.lp": HARD.read_text()}, "mip", solver, *flags, 0.3).values()
    proved = solve(tmp_path, easy, "mip", solver, *flags, 60).values()

    assert hard["status"] == "timeout"
    assert [(row["status"], row["answer"]) for row in proved] == [("ok", "optimal")] * 2 + [("ok", "infeasible")]


@each_solver(MIP)
def test_a_solver_that_is_stopped_early_leaves_an_incumbent_or_nothing(tmp_path, solver):
    text, bound = market_split(1, "lp")
    write(tmp_path / "a.lp", text)
    command, fields = MIP.solvers[solver], {"path": "a.lp", "sense": "max", "limit": 600, "whole_limit": 600}
    words = commands.filled(command.words_for("lp"), fields, str(tmp_path))

    with processes.ending_tidily():
        execution = supervisor.run(words, str(tmp_path), supervisor.Limits(seconds=0.5, clock="cpu"))

    value = command.value_in(execution.output, timed=False)
    assert (execution.stopped, command.answer_in(execution.output)) == ("timeout", "")
    assert value is None if solver == "cbc" else 0 <= value < bound  # CBC prints nothing on SIGTERM


def test_no_solver_is_given_a_path_that_it_could_delete():
    """GLPK removes its solution file before it starts, and root may remove /dev/stdout."""
    for file in portfolio.SHIPPED.glob("*.toml"):
        assert [line for line in file.read_text().splitlines() if "/dev/stdout" in line and line[0] != "#"] == []


def cnf(clauses, header=None):
    header = header or f"{max(abs(literal) for clause in clauses for literal in clause)} {len(clauses)}"
    return f"c a comment\np cnf {header}\n" + "".join(f"{' '.join(map(str, clause))} 0\n" for clause in clauses)


ONE_ASSIGNMENT = [[1, 2], [-1]]
NO_ASSIGNMENT = list(itertools.product([1, -1], [2, -2], [3, -3]))


@each_solver(SAT)
def test_formulas_get_their_answers(tmp_path, solver):
    files = {
        "yes.cnf": cnf(ONE_ASSIGNMENT),
        "no way.cnf.xz": lzma.compress(cnf(NO_ASSIGNMENT).encode()),
        "satlib yes.cnf": cnf(ONE_ASSIGNMENT) + "%\n0\n\n",
        "satlib no.cnf.gz": gzip.compress((cnf(NO_ASSIGNMENT) + "%\n0\n\n").encode()),
        "large yes.dimacs": cnf([[variable] for variable in range(1, 50_000)]),
    }

    found = solve(tmp_path, files, "sat", solver, "--limit", 60)

    assert [(row["status"], row["answer"]) for row in found.values()] == [
        ("ok", "SATISFIABLE" if "yes" in name else "UNSATISFIABLE") for name in files
    ]


@each_solver(SAT)
def test_a_wrong_header_gives_the_right_answer_or_a_crash(tmp_path, solver):
    files = {f"{header}.cnf": cnf(NO_ASSIGNMENT, header) for header in ("3 7", "3 9", "2 8")}

    found = solve(tmp_path, files, "sat", solver, "--limit", 60)

    assert {(row["status"], row["answer"]) for row in found.values()} <= {("ok", "UNSATISFIABLE"), ("crash", "")}


@each_solver(SAT)
def test_the_output_holds_the_assignment(tmp_path, solver):
    solve(tmp_path, {"a.cnf": cnf(ONE_ASSIGNMENT)}, "sat", solver, "--limit", 60, "--logs", tmp_path)

    assert "-1 2 0" in " ".join((tmp_path / f"a.{solver}.log").read_text().replace("v ", "").split())
