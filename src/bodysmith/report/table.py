"""The table of arms, for the terminal and the report."""

from dataclasses import dataclass

from bodysmith.metrics.scores import Figures

COLUMNS = (
    ("accepted", "acceptance", ".1%"),
    ("CP-AUC", "cp_auc", ".3f"),
    ("EAUC", "eauc", ".3f"),
    ("copies", "copy_rate", ".1%"),
    ("duplicates", "duplicate_rate", ".1%"),
    ("strain", "edge_strain", ".3f"),
)


@dataclass(frozen=True)
class Cell:
    text: str
    failed: bool = False  # a guard


@dataclass(frozen=True)
class Row:
    name: str
    cells: list[Cell]
    best: bool
    figures: Figures


def arm_rows(metrics: Figures) -> list[Row]:
    """A row of COLUMNS for each arm, then for the real bodies."""
    real = metrics["real"]
    sets = metrics["arms"] | {"training bodies": real}
    if "held_out" in real:
        sets["held-out bodies"] = real["held_out"]
    return [Row(name, _cells(figures), name == metrics["best"], figures) for name, figures in sets.items()]


def _cells(figures: Figures) -> list[Cell]:
    failed = figures.get("failed_guards", ())
    return [
        Cell("" if figures.get(key) is None else format(figures[key], form), key in failed) for _, key, form in COLUMNS
    ]
