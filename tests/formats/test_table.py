import csv
import io

import numpy as np

from bodysmith.formats.table import write_table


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
