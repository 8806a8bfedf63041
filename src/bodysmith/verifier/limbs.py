"""The changes by which a mesh is repaired. Each is linear in a part's own vertices and fades with its skin weights,
so the body keeps its detail, its pose and its place.
"""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import PARENTS, Joint

# Bones, by the joint at their far end: upper arms, forearms, thighs and shins; then what joins the limbs to the spine.
LONG_BONES = [Joint[f"{side}_{end}"] for side in ("LEFT", "RIGHT") for end in ("ELBOW", "WRIST", "KNEE", "ANKLE")]
GIRDLES = [Joint[f"{side}_{end}"] for side in ("LEFT", "RIGHT") for end in ("SHOULDER", "HIP")]
CHANGES = 2 * len(LONG_BONES) + len(GIRDLES) + 1


def limb_changes(rig: Rig, body: Floats) -> Floats:
    """Displacements (CHANGES, V, 3) of a body (V, 3) that each double something: a long bone's length, its part's
    width, a limb's distance from the spine, or the head. What hangs from a bone is carried along.
    """
    joints, weights, changes = rig.joints(body), rig.skin_weights, []
    beyond = weights.copy()  # of a part and all that hang from it
    for joint in range(len(Joint) - 1, 0, -1):
        beyond[:, PARENTS[joint]] += beyond[:, joint]
    for end in (*LONG_BONES, *GIRDLES):
        start = PARENTS[end]
        bone, offsets, own = joints[end] - joints[start], body - joints[start], weights[:, [start]]
        along, carried = np.outer(offsets @ bone / (bone @ bone + 1e-12), bone), beyond[:, [end]] * bone
        changes += [own * along + carried, own * (offsets - along)] if end in LONG_BONES else [carried]
    return np.array([*changes, weights[:, [Joint.HEAD]] * (body - joints[Joint.HEAD])], np.float32)


def change_limbs(rig: Rig, vertices: Floats, amounts: Floats) -> Floats:
    """Bodies (n, V, 3) with so much (n, CHANGES) of each of their `limb_changes`."""
    moves = [np.tensordot(some, limb_changes(rig, body), 1) for body, some in zip(vertices, amounts, strict=True)]
    return np.asarray(vertices + np.array(moves, np.float32))
