"""Other people's files that were once misread in silence. tests/faults/README.md explains the table."""

import subprocess

import pytest

from support import ENVIRONMENT, ROOT, rows

FAULTS = ROOT / "tests" / "faults"


def parsed(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


@pytest.mark.parametrize("case", rows((FAULTS / "expected.csv").read_text()), ids=lambda case: case["file"])
def test_a_file_gives_the_right_values_or_a_refusal_that_names_the_cause(case, tmp_path):
    path = FAULTS / "files" / case["file"]

    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", case["command"]],
        cwd=tmp_path,
        env=ENVIRONMENT | {"F": str(path)},
        input="",
        capture_output=True,
        text=True,
    )

    assert "Traceback" not in done.stderr
    if done.returncode == 0 and case["values"]:
        found = [row[case["column"]] or "-" for row in rows(done.stdout)]
        assert list(map(parsed, found)) == pytest.approx(list(map(parsed, case["values"].split())), abs=0.005)
    else:
        message = done.stderr.replace(str(path), "").lower()  # the file's name may hold the word too
        assert done.returncode == 2, done.stderr
        assert any(word in message for word in case["or_refusal_naming"].split("|") if word), done.stderr
