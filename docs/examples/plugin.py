"""An example for `bodysmith augment --plugin`: one generator, and one verifier feature."""

import numpy as np

from bodysmith.body.skeleton import Joint
from bodysmith.plugins import feature, generator


def keep_some(bodies, rig):
    """Whatever the generator needs, as numpy arrays. They are stored in the run."""
    return {"bodies": bodies.spread(200).load()}


@generator(keep_some)
def blend(model, rng):
    """One body (V, 3): a random mixture of three training bodies."""
    chosen = model["bodies"][rng.choice(len(model["bodies"]), 3, replace=False)]
    return np.tensordot(rng.dirichlet([2, 2, 2]), chosen, 1)


@feature(floor=0.05)
def shoulders_to_hips(vertices, rig):
    """One number for each of the bodies (n, V, 3), wherever they stand."""
    joints = rig.joints(vertices)
    shoulders = joints[:, Joint.LEFT_SHOULDER] - joints[:, Joint.RIGHT_SHOULDER]
    hips = joints[:, Joint.LEFT_HIP] - joints[:, Joint.RIGHT_HIP]
    return np.linalg.norm(shoulders, axis=1) / np.linalg.norm(hips, axis=1)
