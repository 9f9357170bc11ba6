"""asel-predict: a stored model's picks, in words."""

import math
from itertools import groupby

from asel.io import columns

_MOST_ADVISED = 10


def advice(predictions: columns.Columns) -> str:
    """The first few predictions in words, and a warning if any instance is unfamiliar."""
    instance, lines = predictions["instance"], []
    shown = columns.to_rows({name: column[instance.codes < _MOST_ADVISED] for name, column in predictions.items()})
    for name, rows in groupby(shown, lambda row: row["instance"]):
        steps = list(rows)
        plan = (step["algorithm"] + (f" for {step['budget']:.3g} s" if step["budget"] > 0 else "") for step in steps)
        lines.append(f"{name}: run {', then '.join(plan)}")
        if not math.isnan((first := steps[0])["gap_pct"]):
            high = f"to {first['gap_high_pct']:.1f}%" if first["gap_high_pct"] < math.inf else "and up"
            interval = f"{100 * first['level']:g}% interval {first['gap_low_pct']:.1f}% {high}"
            lines[-1] += f"; expect a gap of {first['gap_pct']:.1f}% ({interval})"
    if len(instance.names) > _MOST_ADVISED:
        lines.append(f"and {len(instance.names) - _MOST_ADVISED} more")
    if warning := unfamiliar(predictions):
        lines.append(f"warning: {warning}")
    return "\n".join(lines)


def unfamiliar(predictions: columns.Columns) -> str:
    """A warning that names the first unfamiliar instances, or nothing if there are none."""
    strange = predictions["instance"][predictions["unfamiliar"] == 1].compact().names
    if not strange:
        return ""
    who = ", ".join(strange[:3]) + (f" and {len(strange) - 3} more" if len(strange) > 3 else "")
    return f"unfamiliar: {who}. The model saw nothing similar, so do not rely on its pick or interval."
