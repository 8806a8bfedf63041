"""One tile of the distance matrix."""

from bodysmith.shape.tiles import Tiling, write_tile
from bodysmith.store.bodies import open_bodies
from bodysmith.store.stage import Stage


def measure_tile(bodies: Stage, tiling: Tiling, stage: Stage, tile: int) -> None:
    """Among `tiling.count` evenly spaced rows of the stored bodies."""
    write_tile(stage, open_bodies(bodies).spread(tiling.count), tiling, tile)
