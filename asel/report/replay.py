"""Recorded steps as commands that make a study again in an empty folder, and write nowhere else."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import PurePath

from asel.io.digests import STREAM
from asel.io.origins import Step

_USUAL_OUTPUT = {
    "asel-generate": "instances.csv",
    "asel-solve": "runs.csv",
    "asel-featurize": "features.csv",
    "asel-label": "labels.csv",
    "asel-train": "predictions.csv",
    "asel-evaluate": "scores.csv",
}
_USUAL_FOLDER = {"--details": ".", "--solutions": "solutions"}  # where the report looks


@dataclass(frozen=True)
class Replay:
    commands: list[str]
    needs: list[str]  # the files and folders that no command makes
    seeds: dict[str, list[int]]  # by program


def of(steps: Sequence[Step], known_as: Mapping[str, str]) -> Replay:
    """`known_as` names the study's own tables, by their digests."""
    made = {digest for step in steps for digest in step.written.values()}
    steps = [_without_interrupted_table(step, made) for step in steps]
    names = _table_names(steps, known_as, made)
    moved: dict[str, str] = {}
    for folder in dict.fromkeys(folder for step in steps for folder in step.folders if _is_outside(folder)):
        moved[folder] = _unused(PurePath(folder).name.strip(".") or "files", {*names.values(), *moved.values()})
    needs = [name for digest, name in names.items() if digest not in made]
    needs += [path for step in steps for path in step.inputs if path not in step.read]
    seeds: dict[str, list[int]] = {}
    for step in steps:
        if step.seed is not None:
            seeds[step.program] = sorted({*seeds.get(step.program, ()), step.seed})
    commands = [_command(step, names, moved) for step in steps]
    return Replay(commands=commands, needs=list(dict.fromkeys(needs)), seeds=seeds)


def _without_interrupted_table(step: Step, made: Collection[str]) -> Step:
    """What was resumed from a table that no step finished is simply done again."""
    for place, (flag, old) in enumerate(pairwise(step.words), 1):
        if flag == "--resume" and old in step.inputs and step.read.get(old) not in made:
            return step._replace(
                words=[*step.words[:place], "", *step.words[place + 1 :]],
                read={name: digest for name, digest in step.read.items() if name != old},
                inputs=[path for path in step.inputs if path != old],
            )
    return step


def _table_names(steps: Sequence[Step], known_as: Mapping[str, str], made: Collection[str]) -> dict[str, str]:
    """By digest. The user's own tables keep their paths, and the others lie side by side."""
    wishes = {}
    for step in steps:
        for name, digest in step.read.items():
            if name != STREAM and not name.startswith(("/dev/", "/proc/")):
                is_made = digest in made
                wishes[digest] = (
                    known_as.get(digest, f"{PurePath(name).name.partition('.')[0]}.csv") if is_made else name
                )
    wishes = {**known_as, **wishes}  # the study's own tables choose first
    for step in steps:
        for digest in step.read.values():
            wishes.setdefault(digest, f"input-of-{step.program}.csv")
        if STREAM in step.written:
            wishes.setdefault(step.written[STREAM], _USUAL_OUTPUT.get(step.program, "table.csv"))
    names: dict[str, str] = {}
    for digest, wish in wishes.items():
        names[digest] = _unused(wish, names.values())
    return names


def _unused(wish: str, taken: Collection[str]) -> str:
    path = PurePath(wish)
    numbered = (str(path.with_stem(f"{path.stem}-{number}")) for number in count(2))
    return next(name for name in numbered if name not in taken) if wish in taken else wish


def _is_outside(path: str) -> bool:
    return PurePath(path).is_absolute() or ".." in PurePath(path).parts


def _command(step: Step, names: Mapping[str, str], moved: Mapping[str, str]) -> str:
    renamed = {folder: moved[folder] for folder in step.folders if folder in moved}
    renamed |= {name: names[digest] for name, digest in step.read.items() if name != STREAM}
    words = [_USUAL_FOLDER.get(flag) or renamed.get(word, word) for flag, word in pairwise(["", *step.words])]
    if step.seed is not None and "--seed" not in words:
        end = words.index("--") if "--" in words else len(words)
        words[end:end] = ["--seed", str(step.seed)]
    command = shlex.join([*step.program.split(), *words])
    for sign, tables in (("<", step.read), (">", step.written)):
        if STREAM in tables:
            command += f" {sign} {shlex.quote(names[tables[STREAM]])}"
    return command
