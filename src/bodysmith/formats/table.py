"""CSV in which text stays text when a spreadsheet opens it, and which can be read after a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from bodysmith.errors import InputError
from bodysmith.store.location import Location

Columns = Mapping[str, NDArray[Any] | Sequence[Any]]

FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
DELIMITERS = ",;\t|"
TITLE_ROWS = 30  # the header is looked for among this many
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .numbers start, and how .xls does


@dataclass(frozen=True)
class Row:
    line: int  # in the file, from 1
    cells: dict[str, str]  # by their column's name in lower case, without the spaces round them


def read_table(file: Location, required: Collection[str] = (), optional: Collection[str] = ()) -> list[Row]:
    """The rows under a CSV file's header, less blank ones and repeats of the header. Every named column is kept.

    The header is the first row that names the most of the `required` and `optional` columns, given in lower case.
    That also decides the delimiter.
    """
    text, known = _read_text(file), {*required, *optional}
    starts = [(mark, *row) for mark in DELIMITERS for row in islice(_split(file, text, mark), TITLE_ROWS)]
    if not starts:
        raise InputError(f"{file}: is empty")
    delimiter, start, titles = max(starts, key=lambda each: (len(known & {*_names(each[2])}), -each[1], len(each[2])))
    header = _names(titles)
    for name in (*required, *optional):
        if header.count(name) > 1:
            raise InputError(f"{file}: has two columns called {name!r}")
        if name in required and name not in header:
            raise InputError(f"{file}: has no column called {name!r}; the header must name {', '.join(required)}")
    rows = []
    for line, cells in _split(file, text, delimiter):
        if line <= start or _names(cells) == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{file}, line {line}: has more cells than the header; quote any that hold {delimiter!r}")
        cells += [""] * len(header)
        rows.append(Row(line, {name: _plain(cell) for name, cell in zip(header, cells, strict=False) if name}))
    return rows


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


def _read_text(file: Location) -> str:
    from bs4 import UnicodeDammit

    if not file.is_file():
        raise InputError(f"{file}: no such file")
    content = file.read()
    if content.startswith(WORKBOOKS):
        raise InputError(f"{file}: is a workbook or an archive, not CSV; in the spreadsheet, save it as CSV")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{file}: is not CSV text; save it as CSV in UTF-8")
    return text


def _split(file: Location, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: is not CSV ({error})") from None


def _names(cells: list[str]) -> list[str]:
    return [cell.lstrip("\ufeff").casefold() for cell in cells]  # joined files have a byte-order mark at each header


def _plain(cell: str) -> str:
    """Undoes `_text_cell`'s guard, which some spreadsheets keep and others drop."""
    return cell[1:].strip() if cell.startswith("'") and FORMULA.match(cell[1:]) else cell
