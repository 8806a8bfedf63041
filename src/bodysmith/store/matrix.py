"""A square float32 matrix as one .npy file, which need not fit in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.store.location import Location

STRIP_BYTES = 128 << 20


@dataclass(frozen=True)
class StoredMatrix:
    file: Location
    side: int

    def write(self, strips: Iterable[Floats]) -> None:
        """From its rows, some at a time."""
        with self.file.writer() as stream:
            header = {"descr": "<f4", "fortran_order": False, "shape": (self.side, self.side)}
            np.lib.format.write_array_header_1_0(stream, header)
            for strip in strips:
                stream.write(np.ascontiguousarray(strip, "<f4").data)

    def strips(self) -> Iterator[Floats]:
        rows = max(1, STRIP_BYTES // (4 * self.side))
        for top in range(0, self.side, rows):
            yield self._read(top * self.side, min(rows, self.side - top) * self.side).reshape(-1, self.side)

    def entries(self, pairs: Ints) -> Floats:
        """The values (k,) at rows and columns (k, 2)."""
        return np.array([self._read(row * self.side + column, 1)[0] for row, column in pairs.tolist()], np.float32)

    def _read(self, start: int, count: int) -> Floats:
        with self.file.reader() as stream:
            return np.frombuffer(stream.read_at(4 * count, stream.size() - 4 * (self.side**2 - start)), "<f4")
