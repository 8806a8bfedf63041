"""The tables of `jade evaluate` as text cells, for the terminal and the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Column, Table

from bodysmith.metrics.scores import Figures

RECONSTRUCTION = (
    ("MPVPE, mm", "mpvpe_mm", ".2f"),
    ("swap, mm", "swap_mm", ".2f"),
    ("drag: hand, mm", "drag_hand_mm", ".2f"),
    ("drag: sideways, mm", "drag_sideways_mm", ".2f"),
    ("drag: others, mm", "drag_others_mm", ".2f"),
)
GENERATION = (
    ("bodies", "n", ","),
    ("APD, cm", "apd_cm", ".2f"),
    ("SI, %", "si_percent", ".3f"),
    ("copies", "copy_rate", ".1%"),
    ("accepted", "acceptance", ".1%"),
    ("strain", "edge_strain", ".3f"),
)


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]  # each starts with its name


def evaluation_grids(figures: Figures) -> tuple[Grid, Grid]:
    """Tables 1 and 2."""
    return _grid(figures["reconstruction"], RECONSTRUCTION), _grid(figures["generation"], GENERATION)


def print_grid(grid: Grid) -> None:
    name, *others = grid.header
    columns = Column(name, overflow="fold"), *(Column(title, justify="right", overflow="fold") for title in others)
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in grid.rows:
        table.add_row(*row)
    Console(highlight=False, markup=False, emoji=False).print(table)


def _grid(methods: Mapping[str, Figures], columns: Sequence[tuple[str, str, str]]) -> Grid:
    rows = [
        [name, *("" if figures.get(key) is None else format(figures[key], form) for _, key, form in columns)]
        for name, figures in methods.items()
    ]
    return Grid(["", *(title for title, _, _ in columns)], rows)
