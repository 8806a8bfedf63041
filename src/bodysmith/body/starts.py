"""Poses to start closest-point iterations from, near enough that they end at the right one."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.arrays import Floats
from bodysmith.body.articulation import Pose, Posed, Puppet
from bodysmith.body.priors import LIMBS, MOVES, bone_directions
from bodysmith.body.skeleton import PARENTS
from bodysmith.geometry.rigid import fit_rigid

SWIVELS = np.radians(np.arange(-150, 151, 15))


def thread_rings(rings: Puppet, centres: Floats) -> Pose:
    """The pose that takes the centres of the body's slices to those (K, 3) of a surface's."""
    upper = rings.weights @ MOVES[LIMBS[:, 1]].sum(0) < 0.6
    posed = rings.posed(_placed(rings, fit_rigid(rings.rest[upper], centres[upper])))
    for noise in (0.1, 0.06, 0.04, 0.04):
        posed = posed.approach(centres, upper / noise**2, rigidity=10)
    posed = rings.posed(_bend_limbs(posed, centres))
    for noise in (0.04, 0.03, 0.03, 0.02, 0.02):
        posed = posed.approach(centres, np.full(len(centres), noise**-2), rigidity=10)
    return posed.pose


def twisted(posed: Posed, degrees: tuple[float, float, float]) -> Pose:
    """The pose with the three joints of each arm twisted further, about their own bones."""
    turns = posed.pose.turns.copy()
    for joints in LIMBS[:2]:
        twists = Rotation.from_rotvec(np.radians(degrees)[:, None] * posed.puppet.prior.axes[joints, 1])
        turns[joints] = (Rotation.from_rotvec(turns[joints]) * twists).as_rotvec()
    return replace(posed.pose, turns=turns)


def _placed(puppet: Puppet, motion: Floats) -> Pose:
    """The rest pose under a rigid motion (4, 4)."""
    pose, pelvis = puppet.at_rest(), puppet.joints[0]
    pose.turns[0] = Rotation.from_matrix(motion[:3, :3]).as_rotvec()
    return replace(pose, shift=motion[:3, :3] @ pelvis + motion[:3, 3] - pelvis)


def _bend_limbs(posed: Posed, centres: Floats) -> Pose:
    """Bends each knee and elbow, and tries every swivel of its limb: descent cannot turn a hinge round."""
    rings, turns = posed.puppet, posed.pose.turns.copy()
    straight = bone_directions(rings.joints)
    for root, hinge, end in LIMBS:
        ends = rings.joints[[hinge, end], None]
        nearness = np.exp(-np.square(rings.rest - ends).sum(2) / 0.04**2)
        middle, tip = nearness @ centres / nearness.sum(1, keepdims=True)
        # The two bones as they should lie, in the axes of the part above.
        bones = np.array([middle - posed.joints[root], tip - middle]) @ posed.transforms[PARENTS[root], :, :3]
        bones /= np.linalg.norm(bones, axis=1, keepdims=True) + 1e-12
        bend_axis, along = rings.prior.axes[hinge, 0], straight[root]
        turns[hinge] = np.arccos(np.clip(bones[0] @ bones[1], -1, 1)) * bend_axis
        options = Rotation.align_vectors(bones[0] + 1e-9, along)[0] * Rotation.from_rotvec(SWIVELS[:, None] * along)
        lower = options.apply(Rotation.from_rotvec(turns[hinge]).apply(straight[hinge]))
        angles = options.as_rotvec() @ rings.prior.axes[root].T / rings.prior.spreads[root]
        costs = np.square((lower - bones[1]) / 0.2).sum(1) + np.square(angles).sum(1)
        turns[root] = options[int(costs.argmin())].as_rotvec()
    return replace(posed.pose, turns=turns)
