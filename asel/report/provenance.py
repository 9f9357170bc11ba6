"""How the study was made: versions, seeds and commands."""

import platform
from importlib import metadata

from asel import __version__
from asel.report.study import Study


def in_words(study: Study) -> str:
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    libraries = ("numpy", "numba", "scikit-learn", "xgboost", "xgboost-cpu", "torch", "matplotlib")
    versions = [f"asel {__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {installed[name]}" for name in libraries if name in installed]
    text = f"Made with {', '.join(versions)}."
    if study.commands:
        text += " These commands made the tables; where one gives no --seed, the seed is 1."
    return text


def script(study: Study) -> str:
    return "\n".join(study.commands)
