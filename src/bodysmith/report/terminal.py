"""The table that closes a run."""

import shlex

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from bodysmith.metrics.scores import Figures
from bodysmith.report.table import COLUMNS, arm_rows
from bodysmith.study.run import REPORT


def print_run(metrics: Figures, folder: str) -> None:
    headers = [Column(title, justify="right", no_wrap=True) for title, _, _ in COLUMNS]
    table = Table(Column("arm", no_wrap=True), *headers, box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in arm_rows(metrics):
        cells = [Text(f"! {cell.text}", "red") if cell.failed else Text(cell.text) for cell in row.cells]
        table.add_row(row.name, *cells, style="bold" if row.best else None)
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(table)
    lines = [
        *(["The bodies are the synthetic sample set."] if metrics["data"]["synthetic"] else []),
        *metrics["notes"],
        f"Best arm: {metrics['best']} (! marks a failed guard). Report: {folder.rstrip('/')}/{REPORT}",
        f"Next: bodysmith generate {shlex.quote(folder)} -n 100 --out bodies",
    ]
    console.print("\n".join(lines), soft_wrap=True)
