"""CSV in which text stays text when a spreadsheet opens it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any] | Sequence[Any]]

FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_table(stream: TextIO, batches: Iterable[Columns]) -> None:
    """A header from the first batch, then every batch's rows."""
    for number, columns in enumerate(batches):
        stream.write(columns_to_csv(columns, header=number == 0))


def columns_to_csv(columns: Columns, *, header: bool = True) -> str:
    """Lines for columns of one length. Reals keep six digits, and NaN is an empty cell."""
    rows: list[Iterable[str]] = [map(_text_cell, columns)] if header else []
    rows += zip(*(_cells(np.asarray(values)) for values in columns.values()), strict=True)
    return "".join(",".join(row) + "\n" for row in rows)


def _cells(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind == "f":
        return [f"{value:.6g}" if value == value else "" for value in values.tolist()]
    if values.dtype.kind in "biu":
        return [str(value).lower() for value in values.tolist()]
    return [_text_cell("" if value is None else str(value)) for value in values.tolist()]


def _text_cell(text: str) -> str:
    if FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
