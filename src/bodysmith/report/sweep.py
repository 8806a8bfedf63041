"""A sweep's table: as CSV, as a page, and in short for the terminal. It names no person."""

import shlex
from typing import Any

import jinja2
import numpy as np

from bodysmith.formats.table import columns_to_csv
from bodysmith.metrics.scores import Figures
from bodysmith.report.jade_tables import Grid, print_grid

TABLE, PAGE, BEST = "trials.csv", "trials.html", "best.yaml"


def sweep_columns(results: Figures) -> dict[str, list[Any]]:
    """None is an empty cell."""
    flat = [
        {"trial": row["trial"], "status": row["status"]}
        | ({"rung": row["rung"]} if results["rungs"] > 1 else {})
        | row["settings"]
        | row["figures"]
        for row in results["trials"]
    ]
    names = dict.fromkeys(name for row in flat for name in row)
    for cells, row in zip(flat, results["trials"], strict=True):
        cells |= row["beside"] | {"cpu_seconds": round(row["cpu_seconds"]), "error": row["error"]}
    return {name: [row.get(name) for row in flat] for name in names | flat[0]}


def sweep_csv(results: Figures) -> str:
    columns = {
        name: np.array(cells, float if any(isinstance(cell, float) for cell in cells) else object)
        for name, cells in sweep_columns(results).items()
    }
    return columns_to_csv(columns | {"best": columns["trial"] == results["best"]})


def sweep_page(results: Figures) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("bodysmith.report", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return pages.get_template("sweep.html").render(results=results, grid=_grid(sweep_columns(results)), best=BEST)


def print_sweep(results: Figures, folder: str) -> None:
    shown = {"trial", "status", "rung", "cpu_seconds", *results["aim"].split()}
    print_grid(_grid({name: cells for name, cells in sweep_columns(results).items() if name in shown}))
    best, folder = next(row for row in results["trials"] if row["trial"] == results["best"]), folder.rstrip("/")
    lines = [
        *(f"{row['trial']} failed: {row['error']}" for row in results["trials"] if row["error"]),
        *(["The bodies are the synthetic sample set."] if results["synthetic"] else []),
        f"Best: {best['trial']} ({', '.join(f'{name}={value}' for name, value in best['settings'].items())})",
        f"Table: {folder}/{PAGE}",
        f"Next: bodysmith {results['command']} --config {shlex.quote(f'{folder}/{BEST}')} --out best",
    ]
    print("\n".join(lines))


def _grid(columns: dict[str, list[Any]]) -> Grid:
    used = {name: cells for name, cells in columns.items() if any(cell is not None for cell in cells)}
    return Grid(list(used), [list(map(_text, row)) for row in zip(*used.values(), strict=True)])


def _text(cell: Any) -> str:
    return "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)
