"""A section of the report, and what every section needs to word itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from asel.io.columns import Columns
from asel.report.figures import Chart

Charts = dict[str, tuple[str, Chart]]  # by file name: a caption and a chart
Views = dict[str, Columns]  # the scores by selector, by family and by algorithm


@dataclass(frozen=True)
class Section:
    title: str
    text: str  # an empty line separates paragraphs
    charts: Charts = field(default_factory=dict)
    tables: Sequence[Columns] = ()
    code: str = ""


def only(table: Columns, names: Sequence[str], rows: Any = slice(None)) -> dict[str, Any]:
    return {name: table[name][rows] for name in names if name in table}


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text)


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def part_shown(shown: int, total: int, what: str) -> str:
    """The end of a caption, if its chart leaves something out."""
    return f" It shows {shown:,} of the {total:,} {what}." if shown < total else ""
