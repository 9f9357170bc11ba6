import re
from html.parser import HTMLParser

import pytest

from asel.io.columns import to_rows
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

    assert re.findall("<h2>(.*?)</h2>", text) == ["What was measured", "The portfolio", "How this was made"]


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

    drawings = report.find_drawings(table, tmp_path, {})

    # Round a 3 by 4 rectangle is 14; along both diagonals and both long sides is 18.
    assert [each.title for each in drawings] == [
        "a: the shortest, lk@0.1, length 18",
        "a.1: the shortest, greedy, length 14",
    ]


def test_the_worst_pick_is_drawn_beside_its_winner(tmp_path):
    square = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4\n4 0 4\nEOF\n"
    write(tmp_path / "square.tsp", square)
    (tmp_path / "solutions").mkdir()
    for name, tour in (("x.a", "1 2 3 4"), ("y.a", "1 3 2 4"), ("y.b", "1 2 3 4")):
        write(tmp_path / "solutions" / f"{name}.tour", f"TYPE: TOUR\nDIMENSION: 4\nTOUR_SECTION\n{tour}\n-1\nEOF\n")

    found = sections_of(
        tmp_path,
        instances="instance,family,path\nx,f,square.tsp\ny,f,square.tsp\n",
        labels="instance,algorithm,loss\nx,a,0\nx,b,0\ny,a,4\ny,b,0\n",
        predictions="selector,instance,algorithm\nm,x,a\nm,y,a\n",
    )

    captions = [caption for caption, _ in found["Solutions"].charts.values()]
    assert captions == ["y: the pick, a, length 18", "y: the winner, b, length 14"]


def sections_of(folder, **tables):
    for name, text in tables.items():
        write(folder / f"{name}.csv", text)
    verdict, *rest = report.build(str(folder), {}, None, None).sections
    return {"verdict": verdict} | {each.title: each for each in rest}


def timed(seconds, algorithms):
    """Labels with a limit of 10 s, at which a run is a timeout."""
    cells = ((name, *cell) for name, row in seconds.items() for cell in zip(algorithms, row, strict=True))
    lines = (f"{name},{algorithm},time,10,{time},{time if time < 10 else 100}\n" for name, algorithm, time in cells)
    return "instance,algorithm,objective,limit,seconds,loss\n" + "".join(lines)


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    seconds = {"p": (1, 10, 2), "q": (10, 2, 10), "r": (10, 10, 10), "s": (2, 4, 3), "t": (1, 10, 5), "u": (3, 1, 4)}
    return sections_of(
        tmp_path_factory.mktemp("runtime"),
        labels=timed(seconds, ("a", "b", "a b")),
        features="instance,size\np,1\nq,2\nr,3\ns,6\nt,4\nu,5\n",
        predictions="selector,fold,instance,position,algorithm,budget,unfamiliar,seconds,solve_chance\n"
        "m,1,p,0,a,0.5,1,,\nm,1,p,1,b,,1,1,0.5\nm,1,q,0,b,,0,1,0.5\nm,1,r,0,a,,0,1,0.5\n"
        "m,2,s,0,b,,0,0.4,0.5\nm,2,t,0,a,,0,0.1,0.5\nm,2,u,0,b,,0,5,0.5\n",
    )


def test_a_runtime_study_leads_with_par10_and_solved_counts(runtime):
    [row] = to_rows(runtime["Selectors"].tables[0])

    assert list(row)[:3] == ["selector", "PAR10", "solved"]
    assert (row["PAR10"], row["solved"]) == (pytest.approx((100 + 2 + 100 + 4 + 1 + 1) / 6), 4)
    assert "regret" not in row
    assert "scatter" in runtime["Selectors"].charts
    # Both training parts make a the single best, and it misses q and r.
    assert "Of 6 tested instances, m solves 4, the single best 4 and the oracle 5." in runtime["verdict"].text


def test_the_limit_the_penalty_and_the_unsolved_are_stated(runtime):
    for fact in ("limit of a run was 10 s", "penalty of 100 s", "On 1 instance every algorithm failed"):
        assert fact in runtime["What was measured"].text


def test_the_portfolio_says_what_to_drop_and_what_a_second_core_gains(runtime):
    text = runtime["The portfolio"].text

    assert "You can drop a b at no cost" in text
    # a alone: (1 + 100 + 100 + 2 + 1 + 3) / 6. Beside b: (1 + 2 + 100 + 2 + 1 + 1) / 6.
    assert "is a and b. That lowers the mean loss from 34.5 to 17.83, and solves 5 of the 6" in text


def test_the_worst_picks_give_reasons_from_their_own_training_part(runtime):
    picks, similar = map(to_rows, runtime["The worst picks"].tables)

    told = [(row["instance"], row["result"], row["regret"], row["winner"], row["unfamiliar"]) for row in picks]
    assert told == [("p", "timeout", 99, "a", "yes"), ("s", "solved", 2, "a", "no")]
    assert [row["ran"] for row in picks] == ["a for 0.5 s, then b", "b"]
    # q is closest to p, but was tested with it.
    assert {similar[0][place] for place in ("closest", "second", "third")} == {"s (a)", "t (a)", "u (b)"}
    assert (similar[0]["closest"], similar[1]["closest"]) == ("t (a)", "r (unsolved)")


def test_runtime_forecasts_are_scored(runtime):
    [row] = to_rows(runtime["How long will it take?"].tables[0])

    # Four forecasts are out by a factor of 10, one by 2 and one by 5.
    assert row["error factor"] == pytest.approx(10 ** (5 / 6), abs=0.01)
    assert row["Brier score"] == 0.25


def test_a_chart_that_leaves_algorithms_out_says_so(tmp_path, runtime):
    found = sections_of(
        tmp_path,
        labels=timed({"p": range(1, 10), "q": range(9, 0, -1)}, "abcdefghi"),
        predictions="selector,instance,algorithm\nm,p,a\nm,q,b\n",
    )

    assert "7 of the 9 algorithms" in found["The portfolio"].charts["profile"][0]
    assert "8 of the 9 algorithms" in found["What m picks"].charts["confusion"][0]
    assert "It shows" not in runtime["The portfolio"].charts["profile"][0]


def test_series_differ_by_more_than_colour(study):
    from matplotlib.figure import Figure

    charts = sections_of(study)["The portfolio"].charts
    profile, space = Figure().subplots(2)
    charts["profile"][1](profile)
    charts["instance-space"][1](space)

    lines = [(line.get_linestyle(), line.get_linewidth(), line.get_marker()) for line in profile.lines]
    markers = [marks.get_paths()[0].vertices.tobytes() for marks in space.collections]
    assert len(set(lines)) == len(lines) > 1
    assert len(set(markers)) == len(markers) > 1
