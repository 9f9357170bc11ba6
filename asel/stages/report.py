"""Finding solution files, and turning them into lines for the report, which knows no problem."""

from collections.abc import Iterator
from pathlib import Path

from asel import problems
from asel.arrays import Floats
from asel.io import files
from asel.running import inputs

_MOST = 2
_CLEAREST_SIZE = 120


def find_drawings(table: Path, folder: Path) -> Iterator[tuple[str, list[Floats]]]:
    """A title and lines for the shortest solution of a few instances that have points, each of another family."""
    names = sorted(path.name for path in folder.iterdir())
    entries = sorted(inputs.read([str(table)], built_in=False), key=lambda entry: abs(entry.size - _CLEAREST_SIZE))
    drawn: set[str] = set()
    for entry in entries:
        kind, prefix = entry.problem or problems.of_file(entry.path), files.name_for(f"{entry.instance}.")
        if kind not in problems.MODULES or (entry.family or entry.instance) in drawn:
            continue
        problem = problems.get(kind)
        own = [name for name in names if name.startswith(prefix) and name.endswith(problem.solution_suffix)]
        if own and (instance := problem.read(entry.path)).points is not None:
            solutions = {name: problem.read_solution(instance, folder / name) for name in own}
            values = {name: problem.value(instance, solution) for name, solution in solutions.items()}
            best = min(values, key=values.__getitem__)
            lines = [instance.points[walk, :2] for walk in problem.walks(solutions[best])]
            yield f"{entry.instance}: {Path(best).stem.removeprefix(prefix)}, length {values[best]:,.6g}", lines
            drawn.add(entry.family or entry.instance)
            if len(drawn) == _MOST:
                return
