"""From a folder of tables to the report's sections. Solutions become lines here, since `report` knows no problem."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from asel import problems
from asel.errors import InputError
from asel.io import files
from asel.report import page, sections, study
from asel.report.section import Section
from asel.report.study import Drawing, Wanted
from asel.running import inputs

_MOST_INSTANCES_DRAWN = 2
_CLEAREST_SIZE = 120


@dataclass(frozen=True)
class Report:
    title: str
    sections: list[Section]
    summary: list[str]  # any warnings, what was left out, and then the verdict's headline

    def text(self, style: str) -> str:
        return page.html(self.title, self.sections) if style == "html" else page.tables(self.sections, style)

    def save_figures(self, folder: str) -> None:
        page.save_figures(self.sections, folder)


def build(folder: str | None, tables: Mapping[str, str | None], solutions: str | None, title: str | None) -> Report:
    """`tables` and `solutions` name what is not in the folder under its usual name."""
    paths = study.locate(folder, tables)
    if solutions and "instances" not in paths:
        raise InputError("--solutions needs --instances, for the places")
    solutions_folder = Path(solutions or Path(folder or ".", "solutions"))
    can_draw = "instances" in paths and (solutions or solutions_folder.is_dir())
    draw = partial(find_drawings, paths["instances"], solutions_folder) if can_draw else None
    studied = study.read(paths, draw)
    parts = sections.sections(studied)
    warnings = studied.labels.warnings
    verdict = parts[1 if warnings else 0]
    return Report(
        title=title or paths["labels"].resolve().parent.name,
        sections=parts,
        summary=[*(f"warning: {warning}" for warning in warnings), *studied.doubts, verdict.title],
    )


def find_drawings(table: Path, folder: Path, wanted: Wanted) -> list[Drawing]:
    """A few instances that have points, each of another family: the wanted solutions, or else the shortest."""
    place = {instance: number for number, instance in enumerate(wanted)}
    entries = inputs.read([str(table)], built_in=False)
    entries = sorted(
        entries, key=lambda entry: (place.get(entry.instance, len(place)), abs(entry.size - _CLEAREST_SIZE))
    )
    files_of = _files_by_instance(folder, {files.name_for(entry.instance) for entry in entries})
    by_family: dict[str, list[Drawing]] = {}
    for entry in entries:
        stem, family = files.name_for(entry.instance), entry.family or entry.instance
        kind = entry.problem or problems.of_file(entry.path)
        if kind not in problems.MODULES or family in by_family:
            continue
        problem = problems.get(kind)
        paths = [path for path in files_of[stem] if path.suffix == problem.solution_suffix]
        if not paths or (instance := problem.read(entry.path)).points is None:
            continue
        solutions = {path.stem.removeprefix(f"{stem}."): problem.read_solution(instance, path) for path in paths}
        values = {algorithm: problem.value(instance, solution) for algorithm, solution in solutions.items()}
        roles = {files.name_for(name): role for name, role in wanted.get(entry.instance, {}).items()}
        if not roles or not roles.keys() <= values.keys():
            roles = {min(values, key=values.__getitem__): "the shortest"}
        by_family[family] = [
            Drawing(
                title=f"{entry.instance}: {role}, {algorithm}, length {values[algorithm]:,.6g}",
                lines=[instance.points[walk, :2] for walk in problem.walks(solutions[algorithm])],
            )
            for algorithm, role in roles.items()
        ]
        if len(by_family) == _MOST_INSTANCES_DRAWN:
            break
    return [drawing for drawings in by_family.values() for drawing in drawings]


def _files_by_instance(folder: Path, instances: Collection[str]) -> defaultdict[str, list[Path]]:
    """Files are named INSTANCE.ALGORITHM.SUFFIX. Either name may hold dots, so the longest instance that fits wins."""
    files_of = defaultdict(list)
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        instance = path.stem.rpartition(".")[0]
        while instance and instance not in instances:
            instance = instance.rpartition(".")[0]
        files_of[instance].append(path)
    return files_of
