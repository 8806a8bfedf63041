"""numpy's .npz archives, read and written one array at a time so that they may be larger than memory."""

import math
import tokenize
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from bodysmith.arrays import Floats
from bodysmith.errors import InputError
from bodysmith.formats.mesh import MAX_BYTES, Malformed, blame, check_limit
from bodysmith.formats.pickles import record_to_array, unpickle
from bodysmith.geometry.bodies import BLOCK_BYTES
from bodysmith.store.location import Location

STAMP = b"bodysmith "  # starts the archive's comment, which saving the arrays again does not copy


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class Archive:
    """An open .npz file."""

    zip: zipfile.ZipFile

    def __contains__(self, key: str) -> bool:
        return f"{key}.npy" in self.zip.namelist()

    def header(self, key: str) -> Header:
        with self._member(key) as (_, header):
            return header

    def __getitem__(self, key: str) -> NDArray[Any]:
        with self._member(key) as (stream, header):
            size = self.zip.getinfo(f"{key}.npy").file_size
            check_limit(size, MAX_BYTES, f"bytes in its {key}")
            if header.dtype.hasobject:
                values = record_to_array(unpickle(stream.read(size)))
            else:
                values = np.frombuffer(stream.read(size), header.dtype)
                values = values.reshape(header.shape, order="F" if header.fortran else "C")
        if values.dtype.kind not in "biufSU":
            raise Malformed(f"has {key} of type {values.dtype}, not numbers or text")
        if values.dtype.kind == "U":  # numpy takes any four bytes for a character
            values.astype(values.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
        return values

    def blocks(self, key: str) -> Iterator[NDArray[Any]]:
        """An array of numbers, some rows at a time."""
        with self._member(key) as (stream, header):
            if header.fortran:  # no row is in one piece
                yield self[key]
                return
            row_bytes = math.prod(header.shape[1:]) * header.dtype.itemsize
            while content := stream.read(max(1, BLOCK_BYTES // row_bytes) * row_bytes):
                yield np.frombuffer(content, header.dtype).reshape(-1, *header.shape[1:])

    def offset(self, key: str) -> int | None:
        """Where in the file an array's float32 rows start, if they can be read as they lie."""
        entry = self.zip.getinfo(f"{key}.npy")
        with self._member(key) as (stream, header):
            if entry.compress_type != zipfile.ZIP_STORED or header.fortran or header.dtype != np.float32:
                return None
            start = stream.tell()
        file: Any = self.zip.fp
        file.seek(entry.header_offset + 26)  # the lengths of the name and the extras, then those two
        return entry.header_offset + 30 + int(np.frombuffer(file.read(4), "<u2").sum()) + start

    @contextmanager
    def _member(self, key: str) -> Iterator[tuple[IO[bytes], Header]]:
        if key not in self:
            raise Malformed(f"has no array named {key}")
        entry = self.zip.getinfo(f"{key}.npy")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Malformed("is compressed in a way that numpy does not write")
        with self.zip.open(entry) as stream:
            first = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            try:
                with warnings.catch_warnings(action="ignore"):  # about headers that Python 2 wrote
                    header = Header(*read_header(stream))
            except (SyntaxError, tokenize.TokenError):
                raise Malformed(f"has a damaged header on its {key}") from None
            size = stream.tell() + math.prod(header.shape) * header.dtype.itemsize
            if not header.dtype.hasobject and (size != entry.file_size or min(header.shape, default=0) < 0):
                raise Malformed(f"is damaged: its {key} do not fill the shape {header.shape}")
            yield stream, header


@contextmanager
def open_archive(file: Location) -> Iterator[Archive]:
    """Whatever goes wrong while it is open is blamed on the file."""
    with blame(file), file.reader() as stream:
        if not zipfile.is_zipfile(stream):
            raise Malformed("is cut short, or is not an .npz archive")
        with zipfile.ZipFile(stream) as archive:
            yield Archive(archive)


def read_stamp(file: Location) -> str | None:
    """The fingerprint of an archive that bodysmith wrote."""
    try:
        with open_archive(file) as archive:
            comment = archive.zip.comment
    except InputError:
        return None
    return comment.removeprefix(STAMP).decode("latin-1") if comment.startswith(STAMP) else None


@dataclass(frozen=True)
class ArchiveWriter:
    zip: zipfile.ZipFile

    def add(self, key: str, values: NDArray[Any]) -> None:
        with self.zip.open(f"{key}.npy", "w", force_zip64=True) as stream:
            npy.write_array(stream, values, allow_pickle=False)

    def add_blocks(self, key: str, shape: tuple[int, ...], blocks: Iterator[Floats]) -> None:
        """A float32 array whose rows come some at a time."""
        with self.zip.open(f"{key}.npy", "w", force_zip64=True) as stream:
            header = {"descr": "<f4", "fortran_order": False, "shape": tuple(map(int, shape))}
            npy.write_array_header_1_0(stream, header)
            for block in blocks:
                stream.write(np.ascontiguousarray(block, "<f4").reshape(-1).view(np.uint8).data)


@contextmanager
def create_archive(file: Location, fingerprint: str) -> Iterator[ArchiveWriter]:
    """A stamped archive that appears whole or not at all."""
    with file.writer() as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.comment = STAMP + fingerprint.encode()
        yield ArchiveWriter(archive)
