import csv
import gzip
import io
import lzma

import numpy as np
import pytest

from asel.errors import InputError
from asel.io import csv_writer, sheet
from support import write

CLEAN = "instance,algorithm,value\n007,a,1.5\n1e5,a,2\nNA,b,0.25\n"


def contents(path, required=("instance", "algorithm")):
    table = sheet.read([path], required)
    return table.text("instance").tolist(), table.text("algorithm").tolist(), table.numbers("value").tolist()


@pytest.mark.parametrize("required", [("instance", "algorithm"), ()])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("instance,algorithm,value", "Instance, ALGORITHM , Value"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,\n").rstrip("\n,"),
        "Results, March\n\n" + CLEAN,
        "Results;;\n;;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("NA,", "instance,algorithm,value\nNA,"),
        "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, text, required):
    assert contents(write(tmp_path / "t.csv", text), required) == (
        ["007", "1e5", "NA"],
        ["a", "a", "b"],
        [1.5, 2, 0.25],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("instance,algorithm\n", "no rows"),
        ("instance,value\nx,1\n", 't.csv:1: has no column "algorithm"'),
        (CLEAN + "x,", "t.csv:5: the row has 2 of 3 cells"),
        (CLEAN + "x,a,1,5\n", "t.csv:5: the row has 4 cells"),
        (CLEAN + "x,a,n/a\n", 't.csv:5: value "n/a" is not a finite number; write a plain number'),
        (CLEAN + 'x,a,"1\ny,a,2\n', "t.csv:5: a quote opens here and never closes"),
        (CLEAN + "x,a,null\n", 't.csv:5: value "null"'),
        (CLEAN + "x,a,true\n", 't.csv:5: value "true"'),
        (CLEAN + "x,a,1e999\n", 't.csv:5: value "1e999"'),
        (CLEAN + "x,a,nan\n", 't.csv:5: value "nan"'),
        (CLEAN + "x,a,1_0\n", 't.csv:5: value "1_0"'),
        (CLEAN + 'x,a,"1,234"\n', "decimal point alone"),
        ("instance;algorithm;value\nx;a;1.234\ny;a;12\n", 't.csv:2: value "1.234" is ambiguous'),
        ("instance;algorithm;value\nx;a;1,5\ny;a;2.5\n", "t.csv:3: .* ambiguous"),
        ("instance\talgorithm\tvalue\nx\ta\t1,234\n", "ambiguous"),
        ("instance,algorithm,value,value\nx,a,1,2\n", 'two columns are called "value"'),
        ("instance,algorithm,VALUE,Value\nx,a,1,2\n", "could both be value"),
        ("instance,algorithm,Instance\nx,a,y\n", 'two columns are called "instance"'),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ((CLEAN + "é,a,1\n").encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        contents(write(tmp_path / "t.csv", text))


@pytest.mark.parametrize(("name", "library"), [("t.csv.gz", gzip), ("t.csv.xz", lzma)])
def test_a_compressed_table_is_read_whole_or_refused(tmp_path, name, library):
    packed = library.compress(CLEAN.encode())

    assert contents(write(tmp_path / name, packed))[2] == [1.5, 2, 0.25]
    with pytest.raises(InputError, match="cannot be unpacked"):
        contents(write(tmp_path / name, packed[:-9]))


def test_files_are_concatenated_by_column_name_and_keep_their_own_decimals(tmp_path):
    paths = (
        write(tmp_path / "a.csv", "instance,value\nx,1.5\n"),
        write(tmp_path / "b.csv", "note;Value;instance\nhi;2,5;y\n"),
    )

    table = sheet.read(paths, ("instance",))

    assert (table.numbers("value").tolist(), table.text("note").tolist()) == ([1.5, 2.5], ["", "hi"])
    assert table.place(1) == f"{paths[1]}:2"


def test_any_text_and_any_float_survive_writing_and_reading(tmp_path):
    names = ["=1+1", "'=1+1", "+x", "-1", "@a", "'plain", 'a "b", c', "two\nlines", "é;ü", "007"]
    values = np.append(np.random.default_rng(0).standard_cauchy(6) ** 21, [np.nan, np.inf, 3.0, 1e22])
    text = csv_writer.csv_text({"instance": names, "=value": values})

    table = sheet.read([write(tmp_path / "t.csv", text)], ("instance",))

    assert table.text("instance").tolist() == names
    np.testing.assert_array_equal(table.numbers("=value", infinite=True), values)
    assert [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith(("=", "+", "@"))] == []


def test_a_row_that_holds_the_word_instance_is_not_taken_for_the_header(tmp_path):
    assert list(sheet.read([write(tmp_path / "t.csv", "unit,n\ninstance,24\n")]).columns) == ["unit", "n"]


def test_numbers_are_written_in_their_shortest_form():
    values = np.array([3.0, -0.0, 10.05, 0.1 + 0.2, 1e-7, 1e22, np.nan, -np.inf, 3.0])

    text = csv_writer.csv_text({"x": values})

    assert text.splitlines() == ["x", "3", "0", "10.05", "0.30000000000000004", "1e-07", "1e+22", "", "-inf", "3"]


@pytest.mark.parametrize("column", [np.array([2.0, np.nan, np.inf]), [2.0, None, np.inf], ["2", "", "inf"]])
def test_numbers_from_python_pass_the_same_checks_as_text(column):
    table = sheet.of_columns("X", {"x": column})

    np.testing.assert_array_equal(table.numbers("x", infinite=True), [2, np.nan, np.inf])
    assert table.text("x").tolist() == ["2", "", "inf"]
    with pytest.raises(InputError, match='X:2: x "inf" is not a finite number'):
        table.numbers("x")
    with pytest.raises(InputError, match="X:1: x is empty"):
        table.numbers("x", required=True, infinite=True)
