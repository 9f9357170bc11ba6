"""Sections as one self-contained HTML page, or their tables as Markdown or LaTeX."""

import base64
import re
from collections.abc import Sequence
from html import escape, unescape
from pathlib import Path

from asel.io import display, files
from asel.io.columns import Columns
from asel.report import figures
from asel.report.section import Section

_HEADINGS = {
    "accuracy_sd": "± sd", "gap_mae_pct_sd": "± sd", "train_accuracy": "on training", "f1": "F1", "n_test": "tested",
    "gap_mae_pct": "mean error", "gap_median_error_pct": "median error", "gap_r2_log": "R² (log)",
    "width_median_pct": "median width", "ci_low": "from", "ci_high": "to", "effect_dz": "effect size",
    "p_adjusted": "adjusted p", "vif": "VIF", "importance": "accuracy lost",
}  # fmt: skip
_NOTHING_EXTERNAL = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LONG = 20  # characters; a longer cell may break anywhere, and no number is longer


def html(title: str, sections: Sequence[Section]) -> str:
    verdict, *rest = sections
    links = "".join(f'<a href="#s{number}">{escape(each.title)}</a>' for number, each in enumerate(rest))
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_NOTHING_EXTERNAL}">
<link rel="icon" href="data:,">
<title>{escape(title)} · asel report</title>
<style>{Path(__file__).with_name("style.css").read_text()}</style>
<header><p class="kicker">asel report · {escape(title)}</p>
<h1>{escape(verdict.title)}</h1>{_paragraphs(verdict.text)}</header>
<nav>{links}</nav>
{"".join(_section(each, number) for number, each in enumerate(rest))}</html>
"""


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n"))


def _table(table: Columns, style: str) -> str:
    return display.table(table, style=style, heading=lambda name: _HEADINGS.get(name, name.replace("_", " ")))


def _fitted(table: Columns) -> str:
    """The table in HTML, with the width in characters that it cannot go below. The print style scales it by that."""
    markup = _table(table, "html")
    head, *body = (re.findall(r"<t[hd]\b[^>]*>([^<]*?) *</", row) for row in markup.split("<tr>")[1:] or [""])
    width = 0
    for heading, *cells in zip(head, *body, strict=True):
        unbroken = max(len(unescape(text)) for text in (*heading.split(), *cells))
        width += min(unbroken, _LONG) + 2  # and the padding
    markup = re.sub(rf"(?<=<td>)[^<]{{{_LONG},}}[^< ]", _breakable, markup)
    return f'<div class="table" tabindex="0" style="--width: {width}; --long: {_LONG}ch"><div>{markup}</div></div>'


def _breakable(name: re.Match[str]) -> str:
    at_punctuation = re.sub("[_/:+]", r"\g<0><wbr>", name[0])
    return f'<div class="long">{at_punctuation}</div>'


def _section(section: Section, number: int) -> str:
    parts = []
    for caption, chart in section.charts.values():
        image = base64.b64encode(figures.render(chart, "svg")).decode()
        picture = f'<img alt="{escape(caption)}" src="data:image/svg+xml;base64,{image}">'
        parts.append(f"<figure><figcaption>{escape(caption)}</figcaption>{picture}</figure>")
    parts += map(_fitted, section.tables)
    code = f"<pre>{escape(section.code)}</pre>" if section.code else ""
    heading = f"<h2>{escape(section.title)}</h2>{_paragraphs(section.text)}"
    return f'<section id="s{number}">{heading}<div class="parts">{"".join(parts)}</div>{code}</section>\n'


def tables(sections: Sequence[Section], style: str) -> str:
    mark = "%" if style == "latex" else "##"
    blocks = []
    for section in sections:
        if section.tables:
            blocks.append(f"{mark} {display.words(section.title, style)}")
            blocks += [_table(table, style) for table in section.tables]
    return "\n\n".join(blocks) + "\n"


def save_figures(sections: Sequence[Section], folder: str) -> None:
    for section in sections:
        for name, (_, chart) in section.charts.items():
            files.write(Path(folder, f"{name}.pdf"), figures.render(chart, "pdf"))
