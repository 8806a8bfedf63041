"""One tile of the distance matrix, or a few pairs' refined distances."""

import numpy as np

from bodysmith.arrays import Ints
from bodysmith.shape.tiles import Tiling, write_tile
from bodysmith.store.bodies import open_bodies
from bodysmith.store.stage import Stage


def measure_tile(bodies: Stage, tiling: Tiling, stage: Stage, tile: int) -> None:
    """Among `tiling.count` evenly spaced rows of the stored bodies."""
    write_tile(stage, open_bodies(bodies).spread(tiling.count), tiling, tile)


def refine_pairs(bodies: Stage, pairs: Ints, size: int, stage: Stage, shard: int) -> None:
    """For one shard, of `size` pairs, among `pairs` (k, 2) of rows."""
    from bodysmith.registration.population import pair_distances  # slow to import

    stored = open_bodies(bodies)
    refined = [pair_distances(stored, pair)[1] for pair in pairs[shard * size : (shard + 1) * size]]
    with stage.shard(shard, ".npy").writer() as stream:
        np.save(stream, np.array(refined, np.float32))
