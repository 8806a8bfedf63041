"""All pairwise distances of a run's bodies on one core, beside the bare float32 products of the same tiles.

python benchmarks/distances.py RUN

Ours includes reading the vertices, the SRNFs, the best rotations and the float64 repair of near duplicates.
"""

import sys
from functools import partial

import numpy as np
from timing import seconds

from bodysmith.shape.srnf import vertices_to_srnf
from bodysmith.shape.tiles import Tiling, tile_distances
from bodysmith.study.run import load_run


def main() -> None:
    bodies = load_run(sys.argv[1]).bodies
    tiling = Tiling.of(bodies)
    tile_distances(bodies, Tiling(2, 2), 0)  # loads the kernels
    strips = {
        start: vertices_to_srnf(bodies.read(tiling.span(start)), bodies.faces).q.reshape(-1, len(bodies.faces))
        for start in np.unique(tiling.corners)
    }
    ours = bare = 0.0
    for tile, (top, left) in enumerate(tiling.corners):
        ours += seconds(partial(tile_distances, bodies, tiling, tile), 1)
        bare += seconds(partial(np.matmul, strips[top], strips[left].T), 1)
    pairs = len(bodies) * (len(bodies) - 1) // 2
    print(
        f"{pairs:,} distances in {len(tiling)} tiles: {ours:.1f} s; bare products {bare:.1f} s; {ours / bare:.2f} times"
    )


if __name__ == "__main__":
    main()
