"""How the study was made: versions, seeds and commands, and what was left out."""

import platform
from importlib import metadata

from asel import __version__
from asel.report.study import Study

_MOST_NAMED = 12


def in_words(study: Study) -> str:
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    libraries = ("numpy", "numba", "scikit-learn", "xgboost", "xgboost-cpu", "torch", "matplotlib")
    versions = [f"asel {__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {installed[name]}" for name in libraries if name in installed]
    return " ".join([*study.doubts, f"This page was made with {', '.join(versions)}.", *_about_commands(study)])


def script(study: Study) -> str:
    return "\n".join(study.replay.commands)


def _about_commands(study: Study) -> list[str]:
    replay = study.replay
    if not replay.commands:
        return ["The commands and seeds are unknown, because no stage has a record of writing these tables."]
    sentences = ["Run in this order in an empty folder, the commands below make the tables again."]
    if replay.needs:
        named, others = ", ".join(replay.needs[:_MOST_NAMED]), len(replay.needs) - _MOST_NAMED
        named += f" and {others:,} more that they name" if others > 0 else ""
        sentences.append(f"They need these files of your own, which no recorded command made: {named}.")
    if any(command.startswith(("asel-solve", "asel-featurize")) for command in replay.commands):
        sentences += ["They also need any instance files and solvers that those refer to."] * bool(replay.needs)
        sentences.append("Times are measured afresh, so whatever depends on them can differ.")
    if seeds := [f"{' and '.join(map(str, seeds))} for {program}" for program, seeds in replay.seeds.items()]:
        sentences.append(f"The seed is {', '.join(seeds)}.")
    return sentences
