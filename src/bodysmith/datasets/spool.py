"""Rows of float32 that stay on disk and are read in any order, by any thread."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from io import BufferedReader
from typing import Any

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError

Read = Callable[[Ints], Floats]
MORE_ROOM = "set TMPDIR to a larger disk, or give --stride"


class Spool:
    """Rows of one shape: in a nameless temporary file, or where they lie in `file` from `offset` on."""

    def __init__(self, shape: tuple[int, ...], file: BufferedReader | None = None, offset: int = 0) -> None:
        self.shape, self.count = shape, 0
        self._file: Any = file or tempfile.TemporaryFile(prefix="bodysmith-")  # noqa: SIM115
        self._offset, self._row_bytes = offset, 4 * int(np.prod(shape))
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.raw.close)

    def append(self, rows: Floats) -> Ints:
        """Gives the new rows' numbers."""
        with self._lock:
            try:
                self._file.seek(self.count * self._row_bytes)
                self._file.write(np.ascontiguousarray(rows, np.float32).data)
                self._file.flush()
            except OSError as error:
                raise InputError(f"{tempfile.gettempdir()}: {error.strerror}; {MORE_ROOM}") from None
            self.count += len(rows)
            return np.arange(self.count - len(rows), self.count)

    def read(self, rows: Ints) -> Floats:
        values = np.empty((len(rows), *self.shape), np.float32)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        with self._lock:
            for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
                self._file.seek(self._offset + int(rows[start]) * self._row_bytes)
                if self._file.readinto(values[start:stop].data) != values[start:stop].nbytes:
                    raise InputError(f"{self._file.name}: was cut short while it was being read")
        return values


def check_room(source: object, size: int) -> None:
    """Refuses at once a file whose bodies, `size` bytes of them, would fill the temporary folder."""
    folder = tempfile.gettempdir()
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"{source}: needs {size / 2**30:,.1f} GiB in {folder}, which has less; {MORE_ROOM}")


def join_reads(pieces: Sequence[tuple[Read, Ints]], vertex_count: int) -> Read:
    """One function for the given rows of several, one piece after another."""
    reads = list(dict.fromkeys(read for read, _ in pieces))
    numbers = {read: number for number, read in enumerate(reads)}
    owners = np.repeat([numbers[read] for read, _ in pieces], [len(rows) for _, rows in pieces])
    positions = np.concatenate([rows for _, rows in pieces])
    if len(reads) == 1:
        return lambda rows: reads[0](positions[rows])

    def read(rows: Ints) -> Floats:
        vertices = np.empty((len(rows), vertex_count, 3), np.float32)
        for owner in np.unique(owners[rows]):
            own = owners[rows] == owner
            vertices[own] = reads[owner](positions[rows][own])
        return vertices

    return read
