"""A small table, as CSV, as LaTeX and for the terminal. The macro `table` in macros.html puts one on a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bodysmith.formats.table import columns_to_csv

WIDTH = 100  # of a table that is printed to a file or a pipe
LATEX = {
    **{mark: rf"\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # after a row's \\ they would be read as its arguments
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{"±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$", "κ": r"$\kappa$", "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$"},
}


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # what the CSV holds, if not the text
    interval: Sequence[float] | None = None  # low and high, which the CSV gives columns of their own
    reach: str = ""  # the interval as it is shown after the text
    bold: bool = False
    failed: bool = False


@dataclass(frozen=True)
class Sheet:
    header: Sequence[str]  # no two alike
    rows: Sequence[Sequence[Cell | str]]  # each starts with its name
    caption: str = ""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


def number(value: float | None, form: str, interval: Sequence[float] | None = None) -> Cell:
    """A figure shown by the format specification `form`. None and NaN are an empty cell."""
    if value is None or value != value:
        return Cell()
    reach = f"±{format((interval[1] - interval[0]) / 2, form).rstrip('%')}" if interval else ""
    return Cell(format(value, form), value, interval, reach)


def sheet_to_csv(sheet: Sheet) -> str:
    """Figures stay numbers, with rates from 0 to 1, and text stays text."""
    columns: dict[str, NDArray[Any]] = {}
    for index, title in enumerate(sheet.header):
        cells = [row[index] for row in sheet.cells]
        numeric = all(cell.value is not None or not cell.text for cell in cells)
        values = [cell.value if numeric else cell.text for cell in cells]
        columns[title] = np.array(values, float if any(isinstance(each, float) for each in values) else object)
        if any(cell.interval for cell in cells):
            low, high = np.array([cell.interval or (None, None) for cell in cells], float).T
            columns |= {f"{title} low": low, f"{title} high": high}
    return columns_to_csv(columns)


def sheet_to_latex(sheet: Sheet) -> str:
    r"""A table to \input in a document that uses the booktabs package. A dagger marks a failed cell."""

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{3.5pt}",
        rf"\begin{{tabular}}{{l{'r' * (len(sheet.header) - 1)}}}",
        r"\toprule",
        line([Cell(title) for title in sheet.header]),
        r"\midrule",
        *map(line, sheet.cells),
        r"\bottomrule",
        r"\end{tabular}",
        *([rf"\caption{{{escape_latex(sheet.caption)}}}"] if sheet.caption else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escape_latex(text: str) -> str:
    escaped = "".join(LATEX.get(mark, mark) for mark in " ".join(text.split()) if mark.isprintable())
    return re.sub(r"-(?=-)", "-{}", escaped)  # or two hyphens would join into a dash


def print_sheet(sheet: Sheet) -> None:
    """Without its caption. An interval goes under its figure, and ! marks a failed cell."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    name, *others = sheet.header
    columns = Column(name, overflow="fold"), *(Column(title, justify="right", overflow="fold") for title in others)
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    for row in sheet.cells:
        texts = [Text("! " * cell.failed + cell.text, "red" if cell.failed else "bold" * cell.bold) for cell in row]
        table.add_row(*texts)
        if any(cell.reach for cell in row):
            table.add_row(*(cell.reach for cell in row), style="dim")
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = console.width if console.is_terminal else max(console.width, WIDTH)
    console.print("", table, "")


def _latex_cell(cell: Cell) -> str:
    text = escape_latex(f"{cell.text} {cell.reach}")
    return (rf"\textbf{{{text}}}" if cell.bold else text) + r"$^\dagger$" * cell.failed
