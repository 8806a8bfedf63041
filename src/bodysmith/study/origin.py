"""Made-to-measure bodies name their run, so that `measure` finds the tape that they were made with.

A tape that is drawn afresh lies a little differently, and reads a waist about a centimetre apart. The rig itself
cannot go with the bodies: its rest body is a training person.
"""

import posixpath
from collections.abc import Sequence
from contextlib import suppress

from bodysmith.errors import InputError
from bodysmith.formats.export import read_origin
from bodysmith.store.location import Location, PathLike
from bodysmith.study.run import Run, load_run


def run_to_origin(run: Run, out: Location) -> list[str]:
    """The rig's fingerprint, and the way to the run from beside `out` if both are on a disk."""
    way = posixpath.relpath(run.folder.path, out.parent.path) if run.folder.is_local and out.is_local else ""
    return [run.stages["rig"], way]


def find_origin(data: Sequence[PathLike]) -> tuple[bool, Run | None]:
    """Whether any of the data were made to measure; and their run, if they share one that is still there."""
    places = {place.path: place for place in map(_output_of, data)}
    origins = [read_origin(place) for place in places.values()]
    if len({origin[0] if origin else None for origin in origins}) == 1:
        for place, origin in zip(places.values(), origins, strict=True):
            with suppress(InputError, OSError, ValueError):
                rig, way = origin
                if place.is_local and way and (run := load_run((place.parent / way).path)).stages["rig"] == rig:
                    return True, run
    return any(origins), None


def _output_of(path: PathLike) -> Location:
    """A mesh's is the folder that holds it."""
    place = Location.of(path)
    return place.parent if place.is_file() and not place.name.lower().endswith(".npz") else place
