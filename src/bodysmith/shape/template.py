"""The population template, by alternating alignment and averaging."""

from dataclasses import replace

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.rigid import align, centroids, fit_rigid, transform

TEMPLATE_BODIES = 500
TOLERANCE = 1e-5  # metres
MAX_ROUNDS = 30


def find_template(bodies: Bodies, start: Floats | None = None) -> Floats:
    """The mean (V, 3) of the bodies once each is aligned to it. It lies as `start`, or the first body, lies."""
    some = list(bodies.spread(TEMPLATE_BODIES).blocks())
    template = some[0][0] - centroids(some[0][0]) if start is None else start
    for _ in range(MAX_ROUNDS):
        total = sum(align(block, template).sum(0, dtype=np.float64) for block in some)
        previous, template = template, np.asarray(total / sum(map(len, some)), np.float32)
        if np.abs(template - previous).max() < TOLERANCE:
            break
    return template


def align_bodies(bodies: Bodies, template: Floats) -> Bodies:
    """The bodies moved rigidly onto a template."""
    motions = np.concatenate([np.empty((0, 4, 4)), *(fit_rigid(block, template) for block in bodies.blocks())])
    return replace(
        bodies,
        read=lambda rows: transform(bodies.read(rows), motions[rows]),
        to_input=bodies.to_input @ np.linalg.inv(motions),
    )
