"""Screening on one core, beside the hull baseline.

python benchmarks/screening.py RUN

The baseline is the paper's verifier at its best: part labels fixed per vertex, then a convex hull for each
of the nine parts that the features use.
"""

import sys

import numpy as np
from scipy.spatial import ConvexHull
from timing import seconds

from bodysmith.arrays import Floats
from bodysmith.study.run import load_run
from bodysmith.verifier.features import SEGMENTS, joints_to_bones, proportions

CODES, MESHES, BATCH = 1_000_000, 500, 65_536


def main() -> None:
    run = load_run(sys.argv[1])
    verifier, space, generator = run.verifier, run.space, run.generator("gpca")
    codes = np.concatenate([generator.draw(1, block)[1] for block in range(CODES // 500)])
    members = [[np.flatnonzero(run.rig.parts == part) for part in segment] for segment in SEGMENTS]

    def by_hulls(meshes: Floats) -> None:
        volumes = [[sum(ConvexHull(mesh[part]).volume for part in parts) for parts in members] for mesh in meshes]
        lengths = np.linalg.norm(joints_to_bones(run.rig.joints(meshes)), axis=-1)
        verifier.calibration.judge(proportions(lengths.T, np.transpose(volumes)))

    meshes = space.decode(codes[:MESHES])
    batches = np.split(codes, range(BATCH, CODES, BATCH))
    hull_scores = MESHES / seconds(lambda: by_hulls(space.decode(codes[:MESHES])))
    hull_meshes = MESHES / seconds(lambda: by_hulls(meshes))
    scores = CODES / seconds(lambda: [verifier.judge_codes(space, batch) for batch in batches])
    capped = MESHES / seconds(lambda: [verifier.judge_meshes(some) for some in np.array_split(meshes, 4)])
    print(f"scores: {scores:,.0f} a second; hull baseline {hull_scores:,.0f}; {scores / hull_scores:,.0f} times")
    print(f"meshes: {capped:,.0f} a second; hull baseline {hull_meshes:,.0f}; {capped / hull_meshes:,.0f} times")


if __name__ == "__main__":
    main()
