"""Progress bars on standard error."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, highlight=False, markup=False)
_columns = (
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeElapsedColumn(),
)
_bars = Progress(*_columns, console=_console, transient=True, disable=not _console.is_terminal)
_lock = threading.Lock()


@contextmanager
def step(description: str, total: int | None = None, *, logged: bool = True) -> Iterator[Callable[[int], None]]:
    """Shows a bar while the block runs, and if `logged` a line after. Gives a function that takes the amount done."""
    started = time.monotonic()
    with _lock:
        bar = _bars.add_task(description, total=total)
        if not _bars.disable:
            _bars.start()
    try:
        yield lambda done: _bars.update(bar, completed=done)
    finally:
        with _lock:
            _bars.remove_task(bar)
            if not _bars.tasks and not _bars.disable:
                _bars.stop()
    if logged:
        _console.print(f"{time.monotonic() - started:6.1f} s  {description}")
