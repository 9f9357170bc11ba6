"""The manual's examples, run as printed in a folder like the checkout."""

import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT, public_data, rows, shell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    public = folder.iterdir() if (folder := public_data()) else ()
    for name, folder in {each.name: each for each in [*public, ROOT / "data" / "samples"]}.items():
        (tmp_path / "data" / name).symlink_to(folder)
    return tmp_path


def runnable(block, checkout):
    """Not installing, nor the Make targets, which take minutes; and public data may be absent."""
    folders = re.findall(r"data/(\w+)", block)
    return not re.search(r"^(make|pip|source) ", block, re.MULTILINE) and all(
        (checkout / "data" / name).exists() for name in folders
    )


def test_a_study_by_hand(checkout):
    for block in blocks(ROOT / "docs" / "scripts.md", "sh"):
        if runnable(block, checkout):
            shell(block, checkout)

    assert len(list((checkout / "tours").glob("towns.*.tour"))) == 1
    assert "\\toprule" in (checkout / "tables.tex").read_text()
    assert (checkout / "figures" / "selectors.pdf").read_bytes().startswith(b"%PDF")


def test_the_tutorial_takes_a_folder_of_formulas_to_an_answer(checkout):
    if sum(shutil.which(name) is not None for name in ("cadical", "minisat", "picosat", "clasp")) < 2:
        pytest.skip("needs two SAT solvers")
    study, validation, _ = blocks(ROOT / "docs" / "own-solvers.md", "sh")

    done = shell(study, checkout)

    assert done.stdout == "exit status 20\n"
    assert "UNSATISFIABLE" in (checkout / "answer.txt").read_text()
    assert "election" in shell(validation, checkout).stderr.splitlines()[-1]


def test_a_portfolio_of_ones_own_goes_the_same_way(checkout):
    page = ROOT / "docs" / "own-solvers.md"

    shell(blocks(page, "sh")[-1], checkout)

    assert blocks(page, "toml") == [(ROOT / "examples" / "partition" / "portfolio.toml").read_text()]
    assert int((checkout / "difference.txt").read_text().split()[-1]) >= 0
    found = rows(
        shell("asel-train labels.csv --features features.csv | asel-evaluate --labels labels.csv", checkout).stdout
    )
    assert sum(float(row["loss"]) - float(row["single_best_loss"]) for row in found) < 0


def test_the_importing_page_prints_what_it_shows(checkout):
    page = ROOT / "docs" / "importing.md"

    said = "".join(shell(block, checkout).stderr for block in blocks(page, "sh") if runnable(block, checkout))

    assert [block for block in blocks(page, "text") if block not in said] == []
    assert [row["status"] for row in rows((checkout / "job-runs.csv").read_text())] == ["ok", "crash"]


@pytest.mark.parametrize("name", ["glossary", "features", "formats"])
def test_a_worked_example_prints_what_it_shows(name, checkout):
    page = ROOT / "docs" / f"{name}.md"
    [commands], [shown] = blocks(page, "sh"), blocks(page, "text")

    done = shell(commands, checkout)

    assert shown in done.stdout + done.stderr


def test_the_shipped_models_page(checkout):
    [block] = blocks(ROOT / "docs" / "models.md", "sh")

    deliveries, effort, annealer = (shell(line, checkout).stdout for line in block.splitlines())

    assert deliveries == ""
    assert (checkout / "deliveries.sol").read_text().startswith("Route #1")
    assert rows(effort)[0]["algorithm"].startswith("lk:effort=")
    assert rows(annealer)[0]["algorithm"].startswith("sa_")


def test_the_python_page(checkout):
    code = "\n".join(blocks(ROOT / "docs" / "python.md", "python"))

    done = subprocess.run([sys.executable, "-c", code], cwd=checkout, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "gap_high_pct" in done.stdout


def test_the_readme_shows_the_tutorials_study():
    _, study, _ = blocks(ROOT / "README.md", "sh")

    assert study == blocks(ROOT / "docs" / "own-solvers.md", "sh")[0].replace(" > answer.txt", "")


def test_the_readmes_routing_example_prints_what_it_shows(checkout):
    *_, command = blocks(ROOT / "README.md", "sh")
    *_, shown = blocks(ROOT / "README.md", "text")

    said = re.sub(r"after \S+ s", "", shell(command, checkout).stderr)

    printed = [line for line in said.splitlines() if "compiling" not in line]
    assert printed == re.sub(r"after \S+ s", "", shown).splitlines()


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_sections_lead_to_a_heading(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text())

    assert [(file, anchor) for file, anchor in links if anchor not in anchors(page.parent / (file or page.name))] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    targets = re.findall(r"(?:^|`)make ([a-z][a-z-]+)", page.read_text(), re.MULTILINE)

    assert [link for link in links if not (page.parent / link).exists()] == []
    assert set(targets) <= {
        "all",
        "test",
        "data",
        "bench",
        "clean",
        "paper-tsp",
        "paper-vrptw",
        "aslib",
        "sat",
        "mip",
        "models",
        "model-scores",
    }
