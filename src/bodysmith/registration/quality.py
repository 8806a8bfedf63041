"""How well a registered body agrees with its scan, and whether to trust it."""

from dataclasses import dataclass

import igl
import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.body.priors import MOVES
from bodysmith.body.skeleton import Joint
from bodysmith.registration.surface import Surface, surface_distances, vertex_areas

NEAR = 0.01  # an adult's metres, as are the limits
WORST_ERROR = 0.004
MOST_MISSED = 0.02
MOST_FILLED = 0.2
MOST_OF_A_LIMB_FILLED = 0.5
FURTHEST_FIT = 0.009
LIMBS = {
    "head": Joint.NECK,
    "left forearm": Joint.LEFT_ELBOW,
    "right forearm": Joint.RIGHT_ELBOW,
    "left hand": Joint.LEFT_WRIST,
    "right hand": Joint.RIGHT_WRIST,
    "left lower leg": Joint.LEFT_KNEE,
    "right lower leg": Joint.RIGHT_KNEE,
}


@dataclass(frozen=True)
class Quality:
    error: float  # metres: the mean distance from the scan to the body
    missed: float  # the share of the scan's area that the body is not near
    filled: float  # the share of the body's area that the scan is not near, as over a hole
    doubt: str  # why the body should not be trusted; empty if it should


def assess(body: Surface, parts: Ints, scan: Surface, scale: float = 1.0, fit_error: float = 0.0) -> Quality:
    """`parts` (V,) label the body's vertices, -1 those to pass over. The last two are as in the articulated Fit."""
    gaps = surface_distances(scan.vertices, body.vertices, body.faces) / scale
    weights = vertex_areas(scan.vertices, scan.faces) * _belonging(scan, gaps)
    error, missed = (float(np.average(each, weights=weights)) for each in (gaps, gaps > NEAR))
    areas = vertex_areas(body.vertices, body.faces) * (parts >= 0)
    unseen = areas * (surface_distances(body.vertices, scan.vertices, scan.faces) / scale > NEAR)
    filled = float(unseen.sum() / areas.sum())
    doubts = [
        *(
            f"its {name} is missing or was not found"
            for name, joint in LIMBS.items()
            if unseen @ MOVES[joint, parts] > MOST_OF_A_LIMB_FILLED * (areas @ MOVES[joint, parts])
        ),
        (missed > MOST_MISSED) * f"the body misses {missed:.0%} of it",
        (filled > MOST_FILLED) * f"{filled:.0%} of the body is not on it",
        (not error < WORST_ERROR) * f"it lies {1000 * error * scale:.1f} mm from the body",
        (fit_error > FURTHEST_FIT * scale) * f"no pose and shape came nearer than {1000 * fit_error:.0f} mm",
    ]
    return Quality(scale * error, missed, filled, next(filter(None, doubts), ""))


def _belonging(scan: Surface, gaps: Floats) -> Floats:
    """One at the vertices (V,) of the largest piece, and of others that lie on the body; zero on debris."""
    pieces = igl.vertex_components(scan.faces).ravel()
    areas = vertex_areas(scan.vertices, scan.faces)
    sizes = np.bincount(pieces, areas)
    near = np.bincount(pieces, areas * (gaps < NEAR)) > sizes / 2
    near[sizes.argmax()] = True
    return np.asarray(near[pieces], float)
