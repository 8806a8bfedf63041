"""Dynamic FAUST's HDF5 files: `faces`, and one (V, 3, T) array for each `{person}_{motion}`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.formats.mesh import MAX_FACES, MAX_FRAMES, MAX_VERTICES, Malformed, blame, check_faces, check_limit
from bodysmith.store.location import Location

SLAB_BYTES = 64 << 20


def list_takes(file: Location) -> dict[str, int]:
    """Each take's key and its number of frames; nothing if the file is in another layout."""
    with _open(file) as arrays:
        takes = {key: array.shape for key, array in arrays.items() if array.ndim == 3 and array.shape[1] == 3}
        for key, (vertex_count, _, frame_count) in takes.items():
            check_limit(vertex_count, MAX_VERTICES, f"vertices in {key}")
            check_limit(frame_count, MAX_FRAMES, f"frames in {key}")
        if takes and "faces" not in arrays:
            raise Malformed("has no array named faces")
        return {key: shape[2] for key, shape in takes.items()}


def read_take(file: Location, key: str, frames: Ints) -> Iterator[tuple[Floats, Ints]]:
    """The vertices (m, V, 3) of ascending frames, some at a time, each time with the faces."""
    with _open(file) as arrays:
        take = arrays[key]
        check_limit(arrays["faces"].size // 3, MAX_FACES, "faces")
        faces = check_faces(arrays["faces"][()], len(take))
        # Time is the last axis, so one frame costs as many seeks as a whole slab of them.
        slabs = frames // max(1, SLAB_BYTES // (3 * len(take) * take.dtype.itemsize))
        for wanted in np.split(frames, np.flatnonzero(np.diff(slabs)) + 1):
            slab = take[:, :, wanted[0] : wanted[-1] + 1]
            yield slab.transpose(2, 0, 1)[wanted - wanted[0]], faces


@contextmanager
def _open(file: Location) -> Iterator[dict[str, Any]]:
    """The arrays of numbers that lie in the file itself: HDF5 can also point into other files."""
    import h5py

    with blame(file), file.reader() as stream, h5py.File(file.path if file.is_local else stream, locking=False) as root:
        inside = {key: root[key] for key in root if isinstance(root.get(key, getlink=True), h5py.HardLink)}
        yield {
            key: array
            for key, array in inside.items()
            if isinstance(array, h5py.Dataset)
            and array.dtype.kind in "iuf"
            and not (array.is_virtual or array.external)
        }
