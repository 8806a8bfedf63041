"""Size charts: CSV files with a row for each size."""

import math
import re
from dataclasses import dataclass

from bodysmith.anthropometry.measurements import MEASUREMENTS
from bodysmith.errors import InputError
from bodysmith.formats.table import Row, read_table
from bodysmith.store.location import Location
from bodysmith.tailoring.sizes import ALIASES, UNIT, Range, Size, find_measurement, parse_range, plain, unit_size

NAMES = ("size", "size name", "size_name", "name", "label")  # the first of each that the chart has is used
COUNTS = ("count", "n", "quantity", "qty", "bodies")
UNITS = ("unit", "units")
ENDS = dict.fromkeys(("min", "minimum", "from"), 0) | dict.fromkeys(("max", "maximum", "to"), 1)
SUFFIXES = ("", " (cm)", " (in)", "_cm", "_in", "_min", "_max", " min", " max")  # enough to find the header by
BLANKS = ("", "-", "any", "n/a", "na")
MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|m[äa][ri]|okt|dez|f[ée]v|avr|jui|ao[uû]|déc|ene|abr|ago|dic"
QUANTITY = re.compile(r"(up to|under|over|from|at least|at most|min|max)?[<>=~. ]*\d")
DATE = re.compile(rf"\b({MONTH})\w*\.?[ ./-]\d|\d\.?[ ./-]({MONTH})|\d[./-]\d+[./-]\d|^0\d|^\d+/\d+$")


@dataclass(frozen=True)
class Column:
    title: str
    measurement: str
    end: int | None  # 0 or 1, if it holds only the lows or only the highs
    unit: str


def read_chart(file: Location, count: int | None = None) -> list[Size]:
    """The sizes that want any bodies. `count` is for rows that give none."""
    titles = [name + suffix for name in (*MEASUREMENTS, *ALIASES) for suffix in SUFFIXES]
    rows = read_table(file, optional=(*NAMES, *COUNTS, *UNITS, *titles))
    if not rows:
        raise InputError(f"{file}: has no sizes under its header")
    naming, counting, units = (next(filter(rows[0].cells.__contains__, each), "") for each in (NAMES, COUNTS, UNITS))
    if not naming:
        raise InputError(f"{file}: has no column called 'size'; a chart's header is like size,height,waist,count")
    if count and counting and all(row.cells[counting] for row in rows):
        raise InputError(f"{file}: gives every size its count; leave out -n")
    columns = _find_columns(file, rows, (*NAMES, counting, units))
    sizes, lines = [], dict[str, int]()
    for row in rows:
        name, source = row.cells[naming], f"{file}, line {row.line}"
        if plain(name).rstrip(":") in ("total", "totals", "sum"):
            continue
        ranges = _read_ranges(source, row, columns, plain(row.cells.get(units, "")))
        if not (name and ranges):
            raise InputError(f"{source}: every row needs a size's name and at least one measurement")
        if lines.setdefault(name.casefold(), row.line) != row.line:
            raise InputError(f"{source}: the size {name!r} is on line {lines[name.casefold()]} too")
        wanted = _read_count(source, row.cells.get(counting, ""), count)
        sizes.append(Size(name, wanted, f"{source} (size {name!r})").narrowed(ranges))
    if not any(size.count for size in sizes):
        raise InputError(f"{file}: asks for no bodies")
    return [size for size in sizes if size.count]


def _find_columns(file: Location, rows: list[Row], known: tuple[str, ...]) -> list[Column]:
    """A column of words is a remark. One of numbers that is no measurement may be misspelt, and is refused."""
    columns: list[Column] = []
    for title in (title for title in rows[0].cells if title not in known):
        words = re.findall(r'[^\W_]+|"', plain(title))
        ends, units = [ENDS[each] for each in words if each in ENDS], [w for w in words if re.fullmatch(UNIT, w)]
        rest = [each for each in words if each not in (*ENDS, *units, "range")]
        try:
            new = Column(title, find_measurement(" ".join(rest)), ends[0] if len(ends) == 1 else None, "")
        except ValueError as error:
            if any(QUANTITY.match(plain(row.cells[title])) for row in rows):
                raise InputError(f"{file}: rename or delete the column {title!r}, as {error}") from None
            continue
        units = units[1:] if units[1:] and units[0] == "in" else units  # "waist in cm"
        if len(units) > 1:
            raise InputError(f"{file}: the column {title!r} names two units; keep one")
        for old in columns:
            if old.measurement == new.measurement and {old.end, new.end} != {0, 1}:
                raise InputError(f"{file}: the columns {old.title!r} and {title!r} both give {old.measurement}")
        columns.append(Column(title, new.measurement, new.end, "".join(units)))
    if not columns:
        raise InputError(f"{file}: no column is a measurement; choose from {', '.join(MEASUREMENTS)}")
    return columns


def _read_ranges(source: str, row: Row, columns: list[Column], unit: str) -> list[tuple[str, Range]]:
    """A cell's own unit comes first. The row's `unit` is for lengths."""
    ranges = []
    for column in columns:
        cell, name = row.cells[column.title], column.measurement
        if plain(cell) in BLANKS:
            continue
        try:
            units = [each for each in (column.unit, unit * (name != "volume")) if each]
            if len({unit_size(name, each) for each in units}) > 1:
                raise ValueError(f"its column says {column.unit} and its row says {unit}")
            low, high = parse_range(name, cell, "".join(units[:1]))
            if column.end is not None and low != high:
                raise ValueError("must be one number")
        except ValueError as error:
            dated = "looks like a date that a spreadsheet made of a range; type the range with two dots, as in 80..84"
            raise InputError(
                f"{source}: {column.title} {cell!r}: {dated if DATE.search(plain(cell)) else error}"
            ) from None
        ranges.append((name, (0.0 if column.end == 1 else low, math.inf if column.end == 0 else high)))
    return ranges


def _read_count(source: str, cell: str, default: int | None) -> int:
    if not cell:
        if default is None:
            raise InputError(f"{source}: has no count; give one in a column called 'count', or -n for all such rows")
        return default
    whole = re.fullmatch(r"([0-9]{1,12})([.,]00?)?", re.sub(r"[ '](?=\d{3})", "", plain(cell)))
    if not whole:
        raise InputError(f"{source}: the count {cell!r} must be a whole number with no separator, such as 1000")
    return int(whole[1])
