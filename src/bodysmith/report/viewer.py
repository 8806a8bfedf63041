"""Meshes packed for viewer.js: 16 bits a number, and coarsened if they are large."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.body.rig import Rig

MOST_VERTICES = 20_000
FINEST_CELL = 0.008  # metres
FULL = 32_767


def pack_meshes(bodies: Sequence[Floats], rig: Rig) -> dict[str, Any]:
    """Each body (V, 3) is centred, and all are scaled alike so that FULL is the furthest that any reaches.

    `reach` gives, as shares of that, how far they reach from the axis they turn about, and up or down.
    """
    kept, faces = coarsen(rig)
    points = np.stack([body[kept] - (body.min(0) + body.max(0)) / 2 for body in bodies])
    points /= np.linalg.norm(points, axis=2).max()
    reach = np.hypot(points[..., 0], points[..., 2]).max(), np.abs(points[..., 1]).max()
    return {
        "faces": _text(faces.astype("<u2")),
        "bodies": [_text((FULL * each).round().astype("<i2")) for each in points],
        "reach": [round(float(each), 3) for each in reach],
    }


def coarsen(rig: Rig) -> tuple[Ints, Ints]:
    """At most MOST_VERTICES vertices to keep, one for each part in each cell of a grid, and the faces among them."""
    kept = merged = np.arange(len(rig.rest))
    cell = FINEST_CELL
    while len(kept) > MOST_VERTICES:
        cells = np.column_stack([(rig.rest - rig.rest.min(0)) // cell, rig.parts]).astype(np.int64)
        keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(0) + 1))
        _, kept, merged = np.unique(keys, return_index=True, return_inverse=True)
        cell *= 1.2
    faces = merged[rig.faces]
    return kept, faces[(faces != np.roll(faces, 1, 1)).all(1)]


def _text(numbers: Ints) -> str:
    return base64.b64encode(numbers.tobytes()).decode()
