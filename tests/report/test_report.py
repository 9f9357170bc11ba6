import re
from html.parser import HTMLParser

import pytest

from asel.stages import report
from support import refusal, run, write

HOSTILE = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def study(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for path in toy:  # every kind of name gets markup of HTML, TeX or Markdown in it
        write(
            folder / path.name,
            re.sub(r"(?m)^(?=i\d)", HOSTILE, path.read_text())
            .replace(",a,", ",$\\x{ <i>|,")
            .replace("noise", "<u>")
            .replace(",f1,", ",<b>,"),
        )
    picks = run(
        "train",
        folder / "labels.csv",
        "--features",
        folder / "features.csv",
        "--selectors",
        "single_best",
        "tree+conformal",
        "--details",
        folder,
    )
    scores = run("evaluate", write(folder / "predictions.csv", picks.stdout), "--labels", folder / "labels.csv")
    write(folder / "tests.csv", run("test-significance", stdin=scores.stdout).stdout)
    return folder


def test_the_page_is_self_contained_and_shows_names_as_text(study):
    page = Page(run("report", study, "--title", HOSTILE).stdout)

    assert "Selection pays here: use tree+conformal." in page.text
    assert f"{HOSTILE}i0" in page.text
    assert not {"script", "i", "u", "b"} & set(page.tags)
    assert page.tags.count("img") == 7
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_sections_without_data_are_left_out(study):
    text = run("report", "--labels", study / "labels.csv").stdout

    assert re.findall("<h2>(.*?)</h2>", text) == ["The portfolio", "How this was made"]


def test_a_selector_that_learned_nothing_is_not_recommended(toy, tmp_path):
    picks = run("train", toy[0], "--features", toy[1], "--drop", "u", "kind", "--selectors", "knn").stdout

    done = run("report", "--labels", toy[0], "--predictions", write(tmp_path / "p.csv", picks), "--format", "markdown")

    assert done.stderr == "Selection does not pay here: run b.\n"


def test_markdown_and_latex_escape_names(study):
    markdown, latex = (run("report", study, "--format", style).stdout for style in ("markdown", "latex"))

    assert "\\<script\\>" in markdown
    assert "\\<i\\>\\|" in markdown
    assert "\\$\\textbackslash{}x\\{" in latex


def test_a_folder_without_labels_is_refused(tmp_path):
    assert "holds no labels.csv" in refusal("report", tmp_path)


def test_no_verdict_is_passed_on_selectors_that_were_not_tried(toy, tmp_path):
    picks = write(tmp_path / "p.csv", run("train", toy[0], "--selectors", "single_best").stdout)

    assert (
        run("report", "--labels", toy[0], "--predictions", picks, "--format", "latex").stderr
        == "There is room for selection.\n"
    )


def test_an_instance_is_drawn_with_its_own_solutions_though_another_name_starts_with_its_name(tmp_path):
    header = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    for name, algorithm, tour in (("a", "lk@0.1", "1 3 2 4"), ("a.1", "greedy", "1 2 3 4")):
        write(tmp_path / f"{name}.tsp", f"{header}1 0 0\n2 3 0\n3 3 4\n4 0 4\nEOF\n")
        write(tmp_path / f"{name}.{algorithm}.tour", f"TYPE: TOUR\nDIMENSION: 4\nTOUR_SECTION\n{tour}\n-1\nEOF\n")
    table = write(tmp_path / "instances.csv", "instance,path\na,a.tsp\na.1,a.1.tsp\n")

    drawings = report.find_drawings(table, tmp_path)

    # Round a 3 by 4 rectangle is 14; along both diagonals and both long sides is 18.
    assert [each.title for each in drawings] == ["a: lk@0.1, length 18", "a.1: greedy, length 14"]
