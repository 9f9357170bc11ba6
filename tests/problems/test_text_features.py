import math
import tracemalloc

import numpy as np
import pytest

from asel.problems import text_features

LP = b"""Minimize
 obj: 2 c + 3.5 y
Subject To
c1: c + y >= 1
c : c - y <= 4
c: y <= 9
Binary
 c
End
"""
MPS = b"NAME small\nROWS\n N cost\n L c\nCOLUMNS\n c cost 1.5 c -2\nRHS\n rhs c 4\nENDATA\n"
TSPLIB = b"NAME : three\nDIMENSION : 3\nNODE_COORD_SECTION\n1 0 0\n2 1.5e+003 0\n3 0 4\nEOF\n"


@pytest.fixture
def describe(tmp_path):
    def of_text(text):
        (tmp_path / "instance").write_bytes(text)
        found = text_features.of_file(tmp_path / "instance")
        return {name.removeprefix("text_"): value for name, value in found.items()}

    return of_text


def formula(clauses):
    literals = np.random.default_rng(1).integers(1, 999, (clauses, 3)) * [1, -1, 1]
    return b"p cnf 999 %d\n" % clauses + b"".join(b"%d %d %d 0\n" % tuple(row) for row in literals.tolist())


def test_a_worked_example(describe):
    # The numbers other than 0 are 4 2 1 -2 -4 3 2, so their sizes jump by 2 1 1 2 1 1.
    found = describe(b"c ignored 7\np cnf 4 2\n1 -2 0\n\n-4 3 2 0\n")
    expected = {
        "bytes": 26,
        "lines": 3,
        "tokens": 11,
        "line_tokens_max": 4,
        "distinct_share": 9 / 11,
        "number_share": 9 / 11,
        "zero_share": 2 / 9,
        "negative_share": 2 / 7,
        "sign_change_share": 2 / 6,
        "jump": (8 / 6) / (18 / 7),
        "log_first": math.log(5),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("clauses", [5, 20_000])
def test_line_ends_and_a_header_change_nothing(describe, clauses):
    text = formula(clauses)
    header = b"\xef\xbb\xbfc made by 3 people\nc\nc-----\n\n# 1\n % 2\n* 3\n\\ 4\n// 5\n; 6\n" + b"c more\n" * 20_000
    variants = [header + text, (header + text).replace(b"\n", b"\r\n"), text.replace(b"\n", b"\r")]
    assert [describe(variant) for variant in variants] == [describe(text)] * 3


@pytest.mark.parametrize(
    ("text", "comment", "fractions"), [(LP, b"\\ 0.5", 1 / 5), (MPS, b"* 0.5", 1 / 3), (TSPLIB, b"COMMENT : 0.5", 0)]
)
def test_only_comments_are_skipped(describe, text, comment, fractions):
    found = describe(text.replace(b"\n", b"\n" + comment + b"\n"))
    assert found == describe(text)
    assert (found["lines"], found["bytes"], found["fraction_share"]) == (text.count(b"\n"), len(text), fractions)


@pytest.mark.parametrize("lines", [50_000, 500_000])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_sample_comes_from_across_the_file(describe, lines, end):
    found = describe((b"c header" + end) * 1000 + (b"111 222" + end) * lines + (b"-11 -22" + end) * lines)
    assert found["negative_share"] == pytest.approx(0.5, abs=0.01)
    assert (found["lines"], found["bytes"]) == pytest.approx((2 * lines, 16 * lines), rel=1e-3)
    assert (found["line_tokens_mean"], found["line_tokens_cv"]) == (2, 0)


def test_no_word_of_one_long_line_is_cut(describe):
    found = describe(b"12345 " * 10**6)
    assert found["tokens"] == pytest.approx(10**6)
    assert found["log_number_cv"] == 0


def test_a_gigabyte_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**30)
    tracemalloc.start()
    found = text_features.of_file(tmp_path / "huge")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["text_bytes"] == pytest.approx(2**30, rel=1e-3)
    assert peak < 2**24


@pytest.mark.parametrize(
    "text",
    [b"", b"c", b"c only\n", b" \n", b"nan inf 1e999 1_0 " + b"9" * 400, np.random.default_rng(1).bytes(10**5)],
    ids=["empty", "mark", "comment", "blank", "beyond floats", "binary"],
)
def test_any_file_has_the_same_finite_features(describe, text):
    found = describe(text)
    assert list(found) == list(describe(LP))
    assert all(map(math.isfinite, found.values()))
