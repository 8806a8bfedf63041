"""The chosen frames of every file, checked to share a connectivity and ready to be read in any order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.datasets.clips import Clip
from bodysmith.datasets.connectivity import Connectivity, Unregistered, find_weld
from bodysmith.datasets.models import Models
from bodysmith.datasets.spool import Read, Spool, check_room, join_reads
from bodysmith.errors import InputError
from bodysmith.formats import amass, dfaust
from bodysmith.formats.mesh import check_faces
from bodysmith.formats.meshes import read_mesh
from bodysmith.formats.npz import open_archive
from bodysmith.store.location import Location

IN_PLACE_BYTES = 256 << 20  # a larger local archive is read where it lies, if its layout allows
FAR = 10  # body lengths from the origin


@dataclass(frozen=True)
class Loaded:
    """Bodies in their files' units and axes."""

    connectivity: Connectivity
    read: Read
    origins: Floats  # (n, 3) taken off the coordinates
    files: Ints  # (n,) numbered from zero


def load_clips(clips: list[Clip], models: Models | None, connectivity: Connectivity | None) -> Loaded:
    """Without a `connectivity`, the first file sets it."""
    loader = _Loader(models, connectivity, weld=True)
    try:
        return _load(loader, clips)
    except Unregistered as difference:
        if not loader.closed_seams:
            raise
        try:  # what looked like a seam may be lips or eyelids that only touch in the first file
            return _load(_Loader(models, connectivity, weld=False), clips)
        except Unregistered:
            raise difference from None


def _load(loader: "_Loader", clips: list[Clip]) -> Loaded:
    counts = []
    for _, group in groupby(clips, lambda clip: (clip.file.path, clip.key)):
        own = list(group)
        frames = np.fromiter(chain.from_iterable(clip.frames for clip in own), np.int64)
        loader.load(own[0], frames)
        counts.append(len(frames))
    assert loader.connectivity is not None
    read = join_reads(loader.pieces, loader.connectivity.vertex_count)
    files = np.repeat(np.arange(len(counts)), counts)
    return Loaded(loader.connectivity, read, np.concatenate(loader.origins), files)


def bring_near(block: Floats) -> tuple[Floats, Floats]:
    """Bodies (m, V, 3) so far out that float32 would blur them, moved to the origin; and the moves (m, 3)."""
    some = np.ascontiguousarray(block[:, :: 1 + block.shape[1] // 32].swapaxes(1, 2), np.float64)
    with np.errstate(all="ignore"):
        centres = some.mean(2)
        far = np.abs(centres).max(1) > FAR * np.ptp(some, axis=2).max(1)
        origins = np.where(far[:, None], centres, 0.0)
        return (block - origins[:, None] if far.any() else block).astype(np.float32, copy=False), origins


class _Loader:
    def __init__(self, models: Models | None, connectivity: Connectivity | None, *, weld: bool) -> None:
        self.models, self.connectivity, self.weld = models, connectivity, weld
        self.closed_seams = False
        self.pieces: list[tuple[Read, Ints]] = []
        self.origins: list[Floats] = []
        self.spool: Spool | None = None

    def load(self, clip: Clip, frames: Ints) -> None:
        match clip.layout:
            case "mesh":
                self._mesh(clip.file)
            case "bodies":
                self._archive(clip.file, frames)
            case "amass":
                self._recording(clip.file, frames)
            case "dfaust":
                self._take(clip.file, clip.key, frames)

    def _take(self, file: Location, key: str, frames: Ints) -> None:
        left = len(frames)
        for block, faces in dfaust.read_take(file, key, frames):
            self._require(f"{file} ({key})", faces, block.shape[1])
            check_room(file, 12 * block.shape[1] * left)
            self._store(block)
            left -= len(block)

    def _mesh(self, file: Location) -> None:
        mesh = read_mesh(file)
        if self.connectivity is None:
            welded = find_weld(mesh).apply(mesh) if self.weld else mesh
            self.closed_seams = len(mesh.vertices) / 2 < len(welded.vertices) < len(mesh.vertices)
            if not len(welded.faces):
                raise InputError(f"{file}: has no face with an area")
            self.connectivity = Connectivity(str(file), welded.faces, len(welded.vertices))
        self._store(self.connectivity.vertices_of(str(file), mesh)[None])

    def _archive(self, file: Location, frames: Ints) -> None:
        with open_archive(file) as archive:
            shape = archive.header("vertices").shape[1:]
            self._require(str(file), check_faces(archive["faces"], shape[0]), shape[0])
            size = 12 * shape[0] * len(frames)
            if file.is_local and size > IN_PLACE_BYTES and (offset := archive.offset("vertices")):
                self._refer(Spool(shape, Path(file.path).open("rb"), offset).read, frames)  # noqa: SIM115
                return
            check_room(file, size)
            for block in _wanted_rows(archive.blocks("vertices"), frames):
                self._store(block)

    def _recording(self, file: Location, frames: Ints) -> None:
        if self.models is None:
            raise InputError(f"{file}: is an AMASS recording; give its SMPL-H or SMPL-X model with --body-model")
        with open_archive(file) as archive:
            recording = amass.read_recording(archive)
        model = self.models.for_recording(file, recording)
        self._require(str(file), model.faces, len(model.template))
        self._refer(*self.models.pose_later(model, recording, frames))

    def _require(self, source: str, faces: Ints, vertex_count: int) -> None:
        self.connectivity = self.connectivity or Connectivity(source, faces, vertex_count)
        self.connectivity.require(source, faces, vertex_count)

    def _store(self, block: Floats) -> None:
        self.spool = self.spool or Spool(block.shape[1:])
        near, origins = bring_near(block)
        self.pieces.append((self.spool.read, self.spool.append(near)))
        self.origins.append(origins)

    def _refer(self, read: Read, rows: Ints) -> None:
        self.pieces.append((read, rows))
        self.origins.append(np.zeros((len(rows), 3)))


def _wanted_rows(blocks: Iterable[Floats], rows: Ints) -> Iterator[Floats]:
    start = 0
    for block in blocks:
        first, last = np.searchsorted(rows, [start, start + len(block)])
        if last > first:
            yield block if last - first == len(block) else block[rows[first:last] - start]
        start += len(block)
