"""How often the strain and intersection stages reject real strangers, and strangers damaged on purpose.

python benchmarks/surface.py [DATA...]   (the sample set by default)

Each fold calibrates the limits without its held-out people. The rig, which is fitted once, only places the faults.
"""

import sys
import time
from collections import defaultdict

import numpy as np
from breaking import ARMS
from scipy.spatial.transform import Rotation

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.body.rigging import fit_rig
from bodysmith.body.skeleton import Joint
from bodysmith.datasets.reading import Reading
from bodysmith.geometry.intersection import build_intersector
from bodysmith.metrics.strain import fit_strain
from bodysmith.metrics.surface import SurfaceGauge, calibrate_surface
from bodysmith.pipelines.reference import read_inputs
from bodysmith.study.split import split_bodies

FOLDS = 5


def through_chest(rig: Rig, body: Floats, limb: tuple[Joint, ...]) -> Floats:
    """Turns a limb about its first joint until it points at the middle of the spine."""
    joints = rig.joints(body)
    pivot = joints[limb[0]]
    turn = Rotation.align_vectors(joints[Joint.SPINE2] - pivot, joints[limb[1]] - pivot)[0]
    return body + rig.skin_weights[:, list(limb)].sum(1, keepdims=True) * (turn.apply(body - pivot) + pivot - body)


def main() -> None:
    bodies, rng = read_inputs(sys.argv[1:], Reading(), ()).training.spread(400), np.random.default_rng(0)
    rig, people, stages = fit_rig(bodies, 20), np.unique(bodies.people), defaultdict(list)
    intersector = build_intersector(rig.faces, rig.rest)
    for names in np.array_split(people, FOLDS):
        training, held_out = split_bodies(bodies, names.tolist())
        gauge, real = SurfaceGauge(fit_strain(training), intersector), held_out.spread(40).load()
        limits = calibrate_surface(gauge, training)
        kinds = {
            "real": real,
            "15% larger": 1.15 * real,
            "an arm through the chest": [through_chest(rig, body, ARMS[i % 2]) for i, body in enumerate(real)],
            "a forearm into the chest": [through_chest(rig, body, ARMS[i % 2][1:]) for i, body in enumerate(real)],
            "crumpled by 2 mm": real + rng.normal(0, 0.002, real.shape),
        }
        for kind, meshes in kinds.items():
            stages[kind] += gauge.judge(np.array(meshes), limits)[0].tolist()
        started = time.process_time()
        gauge.judge(real, limits)
        print(f"limits {limits.round(4)}; {1000 * (time.process_time() - started) / len(real):.1f} ms a body")
    for kind, found in stages.items():
        print(f"{kind}: of {len(found)}, {found.count(0)} fail strain and {found.count(1)} intersection")


if __name__ == "__main__":
    main()
