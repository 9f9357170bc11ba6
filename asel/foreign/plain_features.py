"""Features that were made elsewhere, as plain tables."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asel.arrays import Groups
from asel.foreign.roles import INFINITE, MISSING, Flags, Roles, blanked, check_dropped, has_numbers, listed
from asel.io import sheet
from asel.io.columns import Columns, Text
from asel.io.csv_reader import fold
from asel.io.sheet import Sheet
from asel.tables import features

# A selector that saw such a column would be told the answer.
_RESULT_NAME = re.compile(
    r"algo(rithm)?_.*|(.*_)?(algo|algorithm|solver|heuristic|winner|time|runtime|seconds|status|v?result|par_?\d+|vbs)|"
    r"(best|oracle|label|target|cost|value|score|accuracy|loss|gap|regret|is_best|solved|fold)"
)


def read(paths: Sequence[str], flags: Flags) -> Columns:
    """A long table has the columns feature and value; a wide one has a column for each feature."""
    table = sheet.read(paths, foreign=True)
    if table.has("feature") and table.has("value"):
        table = _widened(table, flags)
        flags = replace(flags, instance=())
    check_dropped(flags.drop, list(table.columns), table.source)
    roles = Roles(table, flags.drop)
    roles.take_flagged("instance", flags.instance)
    instance = roles.instance()
    for name in features.RESERVED:
        roles.take_named(name)
    roles.take_globs("features", flags.columns)
    if not flags.columns:
        _reject_results(roles)
        roles.take("features", roles.free)
    if "features" not in roles.taken:
        raise roles.refusal("has no features; put commas, semicolons or tabs between its cells to separate them")
    kept = {name: table.text(name) for role, names in roles.taken.items() if role != "instance" for name in names}
    numeric = [name for name, column in kept.items() if has_numbers(column) or _all_missing(column)]
    if infinite := [name for name in numeric if any(cell.lower() in INFINITE for cell in kept[name].names)]:
        roles.remarks.append(f"infinite values of {listed(infinite)} count as missing")
    kept |= {name: blanked(kept[name], (*MISSING, *INFINITE)) for name in numeric}
    found = features.parse(replace(table, columns={**kept, "instance": instance}))
    roles.report()
    return found.to_columns()


def _all_missing(column: Text) -> bool:
    return not any(blanked(column, (*MISSING, *INFINITE)).names)


def _reject_results(roles: Roles) -> None:
    if "feature_seconds" in roles.taken:  # one of asel's own tables
        return
    unmarked = [name for name in roles.free if not fold(name).startswith("feature_")]
    # Where some columns are marked as features, the rest are something else.
    doubtful = [name for name in unmarked if len(unmarked) < len(roles.free) or _RESULT_NAME.fullmatch(fold(name))]
    if doubtful:
        cure = "name the features with --columns, or the others with --drop"
        raise roles.refusal(f"there may be results, not features, in {listed(doubtful)}; {cure}")


def _widened(table: Sheet, flags: Flags) -> Sheet:
    roles = Roles(table)
    roles.take_flagged("instance", flags.instance)
    roles.take_named("feature")
    roles.take_named("value")
    instance, feature = roles.instance(), roles.text("feature", required=True)
    table.reject_repeats([instance.codes, feature.codes], lambda row: f'"{feature.at(row)}" of "{instance.at(row)}"')
    # A pair without a row points at one more cell, which is empty.
    cells = Text.joined([roles.text("value"), Text.filled("", 1)])
    rows = np.full((len(feature.names), len(instance.names)), len(table))
    rows[feature.codes, instance.codes] = np.arange(len(table))
    wide = replace(table, columns={"instance": instance})[Groups(instance.codes).first]
    by_feature = {name: cells[each].compact() for name, each in zip(feature.names, rows, strict=True)}
    return replace(wide, columns=by_feature | wide.columns)
