"""Average pairwise distance (APD), by the conventions of the JADE paper's baselines."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import Joint
from bodysmith.geometry.rigid import fit_rigid

COUNTED = 22  # joints: all but the hands


def rooted_joints(rig: Rig, vertices: Floats) -> Floats:
    """Joints (n, 24, 3) of bodies (n, V, 3), with the pelvis at the origin and turned as it is at rest."""
    pelvis, joints = rig.parts == Joint.PELVIS, rig.joints(vertices)
    back = fit_rigid(vertices[:, pelvis], rig.rest[pelvis])[:, :3, :3]
    return np.asarray((joints - joints[:, :1]) @ back.mT)


def average_pairwise_distance(joints: Floats) -> float:
    """The mean distance between the same joint of two bodies, over all distinct pairs of at least two (n, 24, 3)."""
    from scipy.spatial.distance import pdist

    return float(np.mean([pdist(joints[:, joint]).mean() for joint in range(COUNTED)]))
