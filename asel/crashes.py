"""Algorithms that crashed and never succeeded, which is nearly always a mistake in how they were run or imported."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from asel.arrays import Floats
from asel.columns import Text


def warnings(algorithm: Text, ok_runs: Floats, crashes: Floats, note: Text) -> Iterator[str]:
    """A sentence for each, from the labels' columns. `crashes` is missing where the table does not count them."""
    successes = np.bincount(algorithm.codes, ok_runs)
    for number in np.flatnonzero(successes == 0):
        name, own = algorithm.names[number], algorithm.codes == number
        if np.isnan(crashes[own]).all():
            yield f"{name} never succeeded. If it crashed, its runs' notes say why; it may need --ok-status."
        elif count := int(np.nansum(crashes[own])):
            notes = Counter(filter(None, note[own & (crashes > 0)].tolist()))
            commonest = max(notes, key=notes.__getitem__, default="")
            said = f', most often with the note "{commonest}"' if commonest else ""
            yield f"{name} never succeeded and crashed in {count} of its runs{said}. {_cure(commonest)}"


def _cure(note: str) -> str:
    if status := re.search(r"exit status (\d+)", note):
        return f"If status {status[1]} means success, name it in asel-solve --ok-status; otherwise mend the command."
    return "Check its command, and what counts as success: asel-solve --ok-status, or asel-import --solved."
