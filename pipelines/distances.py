"""All pairwise elastic distances, and the modes."""

import io
from dataclasses import dataclass
from functools import partial

import numpy as np

from bodysmith.actors.distances import measure_tile
from bodysmith.arrays import Floats, Strings
from bodysmith.datasets.reader import read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.formats.table import columns_to_csv
from bodysmith.pipelines.cluster import map_shards
from bodysmith.pipelines.progress import step
from bodysmith.pipelines.startup import connect
from bodysmith.shape.modes import Modes, find_modes
from bodysmith.shape.tiles import Tiling, read_matrix
from bodysmith.store.bodies import store_bodies
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import check_folder, claim_folder
from bodysmith.store.stage import Stage

KIND = "distances"
VERSION = 1
MATRIX, TABLE, WORK = "distances.npy", "modes.csv", "_work"


@dataclass(frozen=True)
class Distances:
    names: Strings  # (n,)
    matrix: Floats  # (n, n) metres
    modes: Modes

    def __str__(self) -> str:
        n, modes = len(self.names), self.modes
        found = f"modes: {len(modes.centres)}; outliers: {modes.outliers:.1%}"
        return f"{n * (n - 1) // 2:,} distances among {n:,} bodies; {found}"


def distances(
    *data: PathLike, out: PathLike, modes: int = 0, reading: Reading = Reading(), address: str | None = None
) -> Distances:
    """Writes distances.npy and modes.csv into the folder `out`. `modes` fixes their number."""
    folder = Location.of(out)
    check_folder(folder, KIND)
    with step("reading the bodies", logged=False):
        bodies = read_bodies(data, reading).bodies
    if len(bodies) < max(2, 2 * modes):
        raise InputError(f"{data[0]}: too few bodies: {len(bodies)}, and at least {max(2, 2 * modes)} are needed")
    with claim_folder(folder, KIND, fingerprint(VERSION, bodies), own=f"{MATRIX}|{TABLE}|{WORK}") as stage:
        if (folder / MATRIX).is_file():
            matrix = np.load(io.BytesIO((folder / MATRIX).read()))
        else:
            stored, tiles = (Stage(folder / WORK / name, stage.fingerprint) for name in ("bodies", "tiles"))
            store_bodies(stored, bodies)
            with connect(address):
                measure_tiles(stored, Tiling.of(bodies), tiles)
            matrix = read_matrix(tiles, Tiling.of(bodies))
            with (folder / MATRIX).writer() as stream:
                np.save(stream, matrix)
        (folder / WORK).remove()
        found = find_modes(matrix, modes)
        centre = np.isin(np.arange(len(bodies)), found.centres)
        (folder / TABLE).write(columns_to_csv({"name": bodies.names, "mode": found.labels, "centre": centre}).encode())
        stage.finish(bodies=len(bodies), modes=len(found.centres), radius=found.radius)
    return Distances(bodies.names, matrix, found)


def measure_tiles(bodies: Stage, tiling: Tiling, stage: Stage) -> None:
    """Fills a stage with the tiles that it lacks."""
    task = partial(measure_tile, bodies, tiling, stage)
    map_shards("elastic distances", task, stage.missing(len(tiling), ".npy"))
    stage.finish()


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("distances")
