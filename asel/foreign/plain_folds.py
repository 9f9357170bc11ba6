"""Folds that were made elsewhere, as a plain table."""

from collections.abc import Sequence

import numpy as np

from asel.foreign.roles import Flags, Roles, check_dropped
from asel.io import sheet
from asel.io.columns import Columns


def read(paths: Sequence[str], flags: Flags) -> Columns:
    table = sheet.read(paths, required=("fold",), foreign=True)
    check_dropped(flags.drop, list(table.columns), table.source)
    roles = Roles(table, flags.drop)
    roles.take_flagged("instance", flags.instance)
    roles.take_named("fold")
    roles.take_named("repeat", "repetition")
    table.text("fold", required=True)
    repeat = table.integers(roles.taken["repeat"][0], default=1) if "repeat" in roles.taken else np.ones(len(table))
    found = {"repeat": repeat, "fold": table.integers("fold", default=0), "instance": roles.instance()}
    roles.report()
    return found
