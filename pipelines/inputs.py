"""What the jobs' DATA and POOL arguments mean."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bodysmith.body.rig import Rig
from bodysmith.datasets.clips import Clip, find_clips
from bodysmith.datasets.discovery import SUFFIXES
from bodysmith.datasets.reader import read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.datasets.selection import select_clips
from bodysmith.errors import InputError
from bodysmith.formats.meshes import read_mesh, suffix_of
from bodysmith.formats.pools import PIECE_ROWS, Pool, open_pool, pool_files, read_piece
from bodysmith.geometry.bodies import Bodies, arrays_to_bodies
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike
from bodysmith.study.run import Run

VOTERS = 9  # files that tell raw scans from a registered set with a stray in it


def read_registered(
    data: Sequence[PathLike], reading: Reading, like: Rig | None = None
) -> tuple[Bodies, Rig | None] | None:
    """The bodies, and their rig if the files came with one; or None if the files are raw scans.

    A registered set with a bad or foreign file in it is an error: registering it all would lose its correspondence.
    """
    try:
        dataset = read_bodies(data, reading, like)
    except InputError:
        if not _are_raw_scans(data, reading):
            raise
        return None
    unread = [name for name in dataset.skipped if name.lower().rpartition(".")[2] in SUFFIXES]
    notes = list(dataset.notes)
    if unread:
        notes.append(f"not read, as earlier results or holding no bodies: {unread[0]!r}, of {len(unread):,} such files")
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    return dataset.bodies, dataset.rig


def list_clips(data: Sequence[PathLike], reading: Reading) -> list[Clip]:
    return select_clips(find_clips(data)[0], reading)


def list_scans(data: Sequence[PathLike], reading: Reading) -> Bodies:
    """The scans' people and takes, without their vertices."""
    labels = [(clip.person, clip.take) for clip in list_clips(data, reading) for _ in clip.frames]
    people, takes = zip(*labels, strict=True)
    return arrays_to_bodies(np.empty((len(labels), 0, 3)), np.empty((0, 3), int), people=people, takes=takes)


def register_all(
    data: Sequence[PathLike], reading: Reading, template: Rig | None, address: str | None
) -> tuple[Bodies, Rig]:
    """A row for every scan. One that could not be registered, or whose fit is doubtful, is all NaN."""
    from bodysmith.pipelines.register import register_scans

    found = register_scans(data, reading, template, address)
    if len(found.names) <= len(found.bodies):
        return found.bodies, found.rig
    vertices = np.full((len(found.names), found.bodies.vertex_count, 3), np.nan, np.float32)
    vertices[np.isin(found.names, found.bodies.names)] = found.bodies.load()
    return arrays_to_bodies(vertices, found.bodies.faces, found.names), found.rig


def read_like(data: Sequence[PathLike], reading: Reading, rig: Rig) -> Bodies:
    """Bodies in a rig's connectivity. Raw scans are registered to it, and those that fail are left out."""
    if found := read_registered(data, reading, rig):
        return found[0]
    from bodysmith.pipelines.register import register_scans

    return register_scans(data, reading, rig).bodies


def read_candidates(run: Run, where: PathLike, reading: Reading, address: str | None) -> Pool | Bodies:
    """A Parquet pool whose codes the run can decode, or bodies in the run's connectivity."""
    files = pool_files(Location.of(where))
    if not files:
        return (read_registered([where], reading, run.rig) or register_all([where], reading, run.rig, address))[0]
    pool = open_pool(files)
    next(read_piece(pool.pieces[0], run.stamped_space(pool.stamp, files[0]).dimension))
    return pool


def is_small(pool: Pool) -> bool:
    """Whether one task would read it all."""
    return sum(piece.rows for piece in pool.pieces) <= PIECE_ROWS


def _are_raw_scans(data: Sequence[PathLike], reading: Reading) -> bool:
    clips = list_clips(data, reading)
    if any(clip.layout != "mesh" for clip in clips):
        return False
    connectivities = Counter[str]()
    for clip in clips[:: -(-len(clips) // VOTERS)]:
        with suppress(InputError):
            faces = read_mesh(clip.file).faces
            connectivities[clip.file.path if suffix_of(clip.file) == "stl" else fingerprint(faces)] += 1
    return bool(connectivities) and max(connectivities.values()) < max(2, connectivities.total() / 3)
