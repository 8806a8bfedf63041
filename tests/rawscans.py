"""Synthetic scans: sample bodies, each remeshed to a connectivity of its own."""

from functools import cache

import igl
import numpy as np

from bodysmith.datasets.sample import sample_set


@cache
def raw_scan(row):
    """Vertices and faces of a row of the sample set, and the body that it was made from."""
    bodies = sample_set()
    body = bodies.read(np.array([row]))[0].astype(np.float64)
    vertices, faces = igl.qslim(body, bodies.faces.astype(np.int32), 8000 + 2 * (row % 499))[:2]
    return vertices, faces.astype(np.int64), body
