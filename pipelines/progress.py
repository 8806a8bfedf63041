"""Progress: bars on standard error, and a file in the job's folder for when nobody is watching."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from bodysmith.store.location import Location

FILE = "_progress.json"
FILE_SECONDS = 2

_console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
_columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
_bars = Progress(*_columns, console=_console, transient=True)
_lock = threading.Lock()
_finished: list[str] = []


def tell(line: str) -> None:
    _console.print(line)


@contextmanager
def step(description: str, total: int | None = None, *, logged: bool = True) -> Iterator[Callable[[int], None]]:
    """Shows a bar while the block runs, and if `logged` a line after. Gives a function that takes the amount done."""
    started = time.monotonic()
    with _lock:
        bar = _bars.add_task(description, total=total)
        if _console.is_interactive:
            _bars.start()
    try:
        yield lambda done: _bars.update(bar, completed=done)
    finally:
        with _lock:
            _bars.remove_task(bar)
            if not _bars.tasks and _console.is_interactive:
                _bars.stop()
    if logged:
        _finished.append(description)
        _console.print(f"{time.monotonic() - started:6.1f} s  {description}")


@contextmanager
def recording(folder: Location) -> Iterator[None]:
    """Keeps FILE in the folder up to date while the block runs. It stays, with the cause, if the job fails."""
    first, over = len(_finished), threading.Event()

    def write(state: str) -> None:
        running = [{"step": bar.description, "done": bar.completed, "of": bar.total} for bar in _bars.tasks]
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with suppress(OSError):  # a full disk is the job's to report
            (folder / FILE).write_json({"state": state, "at": now, "running": running, "finished": _finished[first:]})

    def keep_writing() -> None:
        while not over.wait(FILE_SECONDS):
            write("running")

    writer = threading.Thread(target=keep_writing, daemon=True)
    writer.start()
    failure = None
    try:
        yield
    except BaseException as error:
        failure = f"stopped: {str(error) or type(error).__name__}"
        raise
    finally:
        over.set()
        writer.join()
        write(failure) if failure else (folder / FILE).remove()
