"""Bodies broken on purpose, by linear scaling about their own joints."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import Joint as J

ARMS = (
    (J.LEFT_SHOULDER, J.LEFT_ELBOW, J.LEFT_WRIST, J.LEFT_HAND),
    (J.RIGHT_SHOULDER, J.RIGHT_ELBOW, J.RIGHT_WRIST, J.RIGHT_HAND),
)
LEGS = ((J.LEFT_HIP, J.LEFT_KNEE, J.LEFT_ANKLE, J.LEFT_FOOT), (J.RIGHT_HIP, J.RIGHT_KNEE, J.RIGHT_ANKLE, J.RIGHT_FOOT))


def scale_limb(rig: Rig, body: Floats, limb: tuple[J, ...], along: float = 1, across: float = 1) -> Floats:
    """Scales a limb's two long bones; the hand or foot follows."""
    joints, moved, carried = rig.joints(body), body.copy(), np.zeros(3)
    for start, end in ((limb[0], limb[1]), (limb[1], limb[2])):
        bone, offsets = joints[end] - joints[start], body - joints[start]
        axial = np.outer(offsets @ bone / (bone @ bone), bone)
        moved += rig.skin_weights[:, [start]] * (carried + (along - 1) * axial + (across - 1) * (offsets - axial))
        carried += (along - 1) * bone
    moved += rig.skin_weights[:, list(limb[2:])].sum(1, keepdims=True) * carried
    return moved


def scale_head(rig: Rig, body: Floats, factor: float) -> Floats:
    return body + rig.skin_weights[:, [J.HEAD]] * (factor - 1) * (body - rig.joints(body)[J.HEAD])


def broken_bodies(rig: Rig, bodies: Floats) -> dict[str, Floats]:
    """Each body (n, V, 3) with each fault. The limb changes from body to body."""
    faults = {
        "one arm 25% longer": [scale_limb(rig, body, ARMS[i % 2], along=1.25) for i, body in enumerate(bodies)],
        "one limb 30% thinner": [
            scale_limb(rig, body, (ARMS + LEGS)[i % 4], across=0.7) for i, body in enumerate(bodies)
        ],
        "head 40% larger": [scale_head(rig, body, 1.4) for body in bodies],
    }
    return {fault: np.array(meshes, np.float32) for fault, meshes in faults.items()}
