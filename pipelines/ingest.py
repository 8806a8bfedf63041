"""Reads any supported files, says what was found, and writes the bodies."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, PngImagePlugin

from bodysmith.arrays import Floats, Ints
from bodysmith.datasets.reader import Dataset, Unregistered, read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.datasets.scans import Scans, read_scans
from bodysmith.errors import InputError
from bodysmith.formats.export import PREVIEW, Batch, check_output, write_bodies
from bodysmith.geometry.bodies import Bodies
from bodysmith.report.render import render, tile
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike

SHOWN, COLUMNS = 12, 6
SIGNATURE = "Software", "bodysmith"


@dataclass(frozen=True)
class Ingested:
    """What the files held, and where it went."""

    people: int
    takes: int
    frames: int
    meshes: str  # their sizes, and whether they are registered
    units: str
    up: str
    skipped: tuple[str, ...]
    notes: tuple[str, ...]
    out: str
    picture: str

    def __str__(self) -> str:
        more = f" and {len(self.skipped) - 5:,} more" if len(self.skipped) > 5 else ""
        rows = [
            ("people", f"{self.people:,}"),
            ("takes", f"{self.takes:,}"),
            ("frames", f"{self.frames:,}"),
            ("meshes", self.meshes),
            ("units", self.units),
            ("up axis", self.up.upper().replace("AND", "and")),
            ("skipped", ", ".join(map(repr, self.skipped[:5])) + more),
            *(("note", note) for note in self.notes),
            ("written", f"{self.out} (metres, Y up)"),
            ("picture", self.picture),
        ]
        return "\n".join(f"{label:9}{text}" for label, text in rows if text)


def ingest(
    *data: PathLike,
    out: PathLike,
    format: str | None = None,
    reading: Reading = Reading(),
    anatomy: bool = False,
    overwrite: bool = False,
) -> Ingested:
    """Writes the bodies in `data` to an .npz file or a folder of meshes, in metres with Y up, and a picture.

    Unregistered scans can go to a folder. `anatomy` adds joints and part labels.
    """
    target = Location.of(out)
    format = check_output(target, format, overwrite)
    picture = target.parent / f"{target.name[:-4]}.{PREVIEW}" if format == "npz" else target / PREVIEW
    if picture.is_file() and not overwrite and "\0".join(SIGNATURE).encode() not in picture.read():
        raise InputError(f"{picture}: exists, and bodysmith did not write it; move it, or give --overwrite")

    found = _read(data, reading)
    notes: tuple[str, ...] = ()
    if isinstance(found, Scans):
        meshes = f"unregistered scans of {min(found.counts)[0]:,} to {max(found.counts)[0]:,} vertices"
        if format == "npz" or anatomy:
            raise Unregistered(
                f"{data[0]}: holds {len(found):,} {meshes} (people {len(set(found.people)):,}, units {found.units}, "
                f"up axis {found.up.upper()}); they share no connectivity, so only a plain folder can take them"
            )
        batches, faces, rig, request = _scan_batches(found), found.read(0).faces, None, found.fingerprint
        people, takes = list(found.people), list(found.takes)
        shown = [(scan.vertices, scan.faces) for scan in map(found.read, _shown_rows(people))]
    else:
        bodies, rig, notes = found.bodies, found.rig, found.notes
        meshes = f"{bodies.vertex_count:,} vertices and {len(bodies.faces):,} faces, in one connectivity"
        if rig is None and (anatomy or format == "glb"):
            from bodysmith.body.rigging import fit_rig

            rig = fit_rig(bodies)
        batches, faces, request = _body_batches(bodies), bodies.faces, fingerprint(bodies)
        people, takes = bodies.people.tolist(), bodies.takes.tolist()
        shown = [(vertices, faces) for vertices in bodies.read(np.array(_shown_rows(people)))]

    write_bodies(
        target,
        batches,
        len(people),
        faces,
        format=format,
        fingerprint=request,
        rig=rig,
        anatomy=anatomy,
        overwrite=overwrite,
    )
    _write_picture(picture, shown)
    counts = len(set(people)), len(set(takes)), len(people)
    return Ingested(*counts, meshes, found.units, found.up, found.skipped, notes, str(target), str(picture))


def _read(data: Sequence[PathLike], reading: Reading) -> Dataset | Scans:
    try:
        return read_bodies(data, reading)
    except Unregistered as difference:
        try:
            scans = read_scans(data, reading)
        except InputError:
            raise difference from None
        # An odd mesh among registered ones, or equal counts in another order, is a mistake to be told of.
        if scans.connectivities < len(scans) or len(set(scans.counts)) == 1:
            raise
        return scans


def _body_batches(bodies: Bodies) -> Iterator[Batch]:
    start = 0
    for block in bodies.blocks():
        rows = slice(start, start := start + len(block))
        yield Batch(block, bodies.names[rows], {"person": bodies.people[rows], "take": bodies.takes[rows]})


def _scan_batches(scans: Scans) -> Iterator[Batch]:
    for scan in scans:
        columns = {"person": np.array([scan.person]), "take": np.array([scan.take])}
        yield Batch(scan.vertices[None], np.array([scan.name]), columns, scan.faces)


def _shown_rows(people: list[str]) -> list[int]:
    return [int(row) for row in np.linspace(0, len(people) - 1, min(SHOWN, len(people))).round()]


def _write_picture(file: Location, meshes: list[tuple[Floats, Ints]]) -> None:
    pictures = [render(vertices, faces) for vertices, faces in meshes]
    signed, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    signed.add_text(*SIGNATURE)
    Image.fromarray(tile(pictures, min(COLUMNS, len(pictures)))).save(buffer, "png", pnginfo=signed)
    file.write(buffer.getbuffer())


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("ingest")
