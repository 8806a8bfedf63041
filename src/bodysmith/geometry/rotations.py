"""Rotation vectors and matrices. SciPy has these, but takes longer to import than a hundred bodies take to draw."""

import numpy as np

from bodysmith.arrays import Floats


def vectors_to_rotations(vectors: Floats) -> Floats:
    """Matrices (..., 3, 3) of rotation vectors (..., 3), by Rodrigues' formula."""
    half = np.linalg.norm(vectors.astype(np.float64), axis=-1)[..., None, None] / 2
    cross = np.cross(np.eye(3), vectors[..., None, :]) * np.sinc(half / np.pi)
    return np.asarray(np.eye(3) + np.cos(half) * cross + cross @ cross / 2)
