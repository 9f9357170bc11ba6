"""The report as a browser lays it out, on A4 paper and on a phone."""

import json
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pytest

from asel.io.columns import Text
from asel.report import page
from asel.report.section import Section
from support import CONSTRUCTIONS, shell, write

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")), reason="needs chromium and pdftotext"
)

SOLVERS = ["cadical", "MapleLCMDistChronoBT_DL_v3_with_inprocessing_and_restarts", "kissat --sat --walkinitially=true"]
STUDY = """
asel-label runs.csv {label} > labels.csv
asel-train labels.csv --features features.csv --selectors single_best {selectors} --details . > predictions.csv
asel-evaluate predictions.csv --labels labels.csv | asel-test-significance > tests.csv
asel-report . > report.html
"""


def tsp_study(folder):
    steps = f"""
    asel-generate tsp --count 40 --sizes 12 20 --dir instances > instances.csv
    asel-solve instances.csv --algorithms {" ".join(CONSTRUCTIONS)} --solutions solutions --jobs 1 > runs.csv
    asel-featurize instances.csv --set paper --jobs 1 > features.csv
    """
    shell(steps + STUDY.format(label="", selectors="tree+conformal blend:trees=10"), folder)


def invented_study(folder, columns, result, **options):
    """Each solver is at its best in a third of the range of one feature. `result` turns its slowness into cells."""
    rng = np.random.default_rng(0)
    runs, features = (
        [f"instance,family,algorithm,{columns}"],
        ["instance,clause_to_variable_ratio_after_presolve,noise"],
    )
    for number, ratio in enumerate(rng.random(60)):
        instance = f"competition/2024/hardware_verification_unrolled_{number:03}.gz"
        features.append(f"{instance},{ratio},{rng.random()}")
        for place, solver in enumerate(SOLVERS):
            slowness = abs(ratio - (2 * place + 1) / 6) + rng.random() / 4
            runs.append(f"{instance},bounded_model_checking_{number % 3},{solver},{result(number, slowness)}")
    write(folder / "runs.csv", "\n".join(runs) + "\n")
    write(folder / "features.csv", "\n".join(features) + "\n")
    shell(STUDY.format(**options), folder)


def runtime_study(folder):
    def result(_, slowness):
        return "ok," + str(9000 * slowness) if slowness < 0.4 else "timeout,3600"

    invented_study(
        folder,
        "status,seconds",
        result,
        label="--objective time --limit 3600",
        selectors="tree blend:trees=10+schedule",
    )


def mip_study(folder):
    def result(number, slowness):
        return f"max,{1e7 * (2 - slowness)},2e7,optimal" if number % 2 else f"min,{slowness - 5},-5,optimal"

    invented_study(
        folder, "objective,value,reference,reference_kind", result, label="", selectors="tree blend:trees=10"
    )


def chromium(path, *options):
    """Only the local file is opened: no host name resolves. The sandbox cannot start as root, as in a container."""
    fixed = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["chromium", *fixed, f"--user-data-dir={path.parent / 'profile'}", *options, path.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout


def solid(text):
    return "".join(text.split())


def printed(html, folder):
    """The text of each A4 sheet, in the order of drawing and without white space, so that a wrapped cell is whole."""
    pdf = folder / "a4.pdf"
    on_a4 = write(folder / "a4.html", html + "<style>@page { size: A4 }</style>")
    chromium(on_a4, "--no-pdf-header-footer", f"--print-to-pdf={pdf}")
    text = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True)
    return [solid(sheet) for sheet in text.split("\f")]


def texts(pattern, html):
    return [solid(unescape(re.sub("<.*?>", "", found))) for found in re.findall(pattern, html, re.DOTALL)]


def lost_rows(html, sheets):
    return [row for row in texts("<tr>(.*?)</tr>", html) if not any(row in sheet for sheet in sheets)]


def wide_table(columns, rows=3):
    numbers = {f"score_{column}": -1e6 * (column + 1) - np.arange(rows) for column in range(columns)}
    return {"solver": Text.of(f"{SOLVERS[1]}_{row}" for row in range(rows)), **numbers}


@pytest.mark.parametrize("study", [tsp_study, runtime_study, mip_study])
def test_a_printed_report_keeps_every_row_whole_with_its_p_values(study, tmp_path):
    study(tmp_path)
    html = (tmp_path / "report.html").read_text()

    sheets = printed(html, tmp_path)

    assert "Check the runs first" not in html
    assert any("adjustedp" in sheet for sheet in sheets)
    assert lost_rows(html, sheets) == []


def test_tables_of_any_width_and_length_are_printed_whole(tmp_path):
    tables = [wide_table(1, rows=90), wide_table(8), wide_table(24)]
    html = page.html("wide", [Section("Verdict", ""), Section("Tables", "", tables=tables)])

    assert lost_rows(html, printed(html, tmp_path)) == []


def test_headings_and_captions_stay_on_the_sheet_of_what_they_describe(tmp_path):
    sections = [Section("Verdict", "")]
    for number in range(12):  # of many heights, so that sheets end at many places
        chart = f"Caption {number}.", lambda axes, number=number: axes.set_title(f"Drawing {number}.")
        table = {f"Column {number}.": np.arange(1.0 + 2 * number)}
        sections.append(Section(f"Figure {number}.", "Words. " * 40, charts={"chart": chart}))
        sections.append(Section(f"Table {number}.", "Words. " * 40, tables=[table]))
    with pytest.importorskip("matplotlib").rc_context({"svg.fonttype": "none"}):  # so that a drawing has text to find
        sheets = printed(page.html("breaks", sections), tmp_path)

    sheet_of = {name: place for place, sheet in enumerate(sheets) for name in re.findall(r"[A-Z][a-z]+\d+\.", sheet)}
    for number in range(12):
        assert sheet_of[f"Figure{number}."] == sheet_of[f"Caption{number}."] == sheet_of[f"Drawing{number}."]
        assert sheet_of[f"Table{number}."] == sheet_of[f"Column{number}."]


def test_on_a_phone_exactly_the_cut_tables_say_so(tmp_path):
    html = page.html("phone", [Section("Verdict", ""), Section("Tables", "", tables=[wide_table(1), wide_table(8)])])
    # The report forbids scripts from its policy onwards, so the probe goes first.
    probe = """<!DOCTYPE html><script>onload = () => document.body.textContent = JSON.stringify(
      [...document.querySelectorAll(".table")].map(table => ({
        cut: table.scrollWidth > table.clientWidth,
        says_so: table.querySelector("table").offsetTop > table.offsetTop,
      })))</script>"""
    phone = write(tmp_path / "phone.html", probe + html + "<style>html { width: 375px }</style>")

    [found] = re.findall("<body>(.*)</body>", chromium(phone, "--dump-dom"))

    assert json.loads(found) == [{"cut": False, "says_so": False}, {"cut": True, "says_so": True}]
