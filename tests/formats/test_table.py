import csv
import io

import numpy as np
import pytest

from bodysmith.errors import InputError
from bodysmith.formats.table import Row, columns_to_csv, read_table, write_table
from bodysmith.store.location import Location


def rows_of(*batches):
    stream = io.StringIO(newline="")
    write_table(stream, batches)
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


def test_batches_share_one_header_and_names_come_back():
    names = ['Zoë "Z", Jr.', "two\nlines", "a;b", "007"]
    first = {"name": np.array(names[:2]), "x": np.float32([-1.25, np.nan]), "n": [-3, 2**40], "ok": [True, False]}
    second = {"name": names[2:], "x": [175.123456, 0.0], "n": [0, 1], "ok": [True, True]}
    assert rows_of(first, second) == [
        ["name", "x", "n", "ok"],
        [names[0], "-1.25", "-3", "true"],
        [names[1], "", "1099511627776", "false"],
        [names[2], "175.123", "0", "true"],
        [names[3], "0", "1", "true"],
    ]


def test_no_name_becomes_a_formula():
    names = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1"]
    assert rows_of({"name": names})[1:] == [["'" + name] for name in names]


def read(folder, content, *columns):
    (folder / "table.csv").write_bytes(content)
    return read_table(Location.of(folder / "table.csv"), *columns)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("mark", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
def test_a_table_is_read_however_a_spreadsheet_saved_it(tmp_path, encoding, mark, end):
    lines = [
        "Our sizes, in cm",
        "",
        " Waist /NAME/note/",
        '"80,5"/ Zoë € /"a;b"/',
        "///",
        " Waist /NAME/note/",
        "7/007",
    ]
    rows = read(tmp_path, end.join(lines).replace("/", mark).encode(encoding), ["name"], ["waist", "hips"])
    assert rows == [
        Row(4, {"waist": "80,5", "name": "Zoë €", "note": "a;b"}),
        Row(7, {"waist": "7", "name": "007", "note": ""}),
    ]


def test_what_is_written_is_read_back(tmp_path):
    names = ["=1+1", "-2", "'quoted'", 'Zoë "Z", Jr.', "two\nlines", "Иван"]
    rows = read(tmp_path, columns_to_csv({"name": names, "n": range(6)}).encode())
    assert [row.cells for row in rows] == [{"name": name, "n": str(n)} for n, name in enumerate(names)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04...", "save it as CSV"),
        (b"\x89PNG\0\0", "is not CSV text"),
        (b"who,waist\nAnn,80", "no column called 'name'"),
        (b"name,Name\nAnn,Bo", "two columns called 'name'"),
        (b"name,waist\nAnn,80,5", "line 2: has more cells than the header"),
        (b'name\n"' + b"x" * 200_000, "line 2: is not CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        read(tmp_path, content, ["name"])
