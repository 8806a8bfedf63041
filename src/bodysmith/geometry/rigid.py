"""Rigid alignment of corresponding points."""

import numpy as np

from bodysmith.arrays import Floats


def covariance_to_rotation(covariance: Floats) -> Floats:
    """The rotations R (..., 3, 3) that best take x to y, given the sum of y x^T (Kabsch)."""
    left, _, right = np.linalg.svd(covariance.astype(np.float64))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def centroids(points: Floats) -> Floats:
    """Means (..., 3) of points (..., V, 3). A product is many times faster than `mean` on this axis."""
    return np.full(points.shape[-2], 1 / points.shape[-2], points.dtype) @ points


def fit_rigid(points: Floats, targets: Floats) -> Floats:
    """The motions (..., 4, 4) that bring points (..., V, 3) nearest to targets, in least squares."""
    start, end = centroids(points), centroids(targets)
    rotation = covariance_to_rotation(_shift(targets, -end).swapaxes(-1, -2) @ _shift(points, -start))
    motion = np.zeros((*rotation.shape[:-2], 4, 4))
    motion[..., :3, :3] = rotation
    motion[..., :3, 3] = end - (rotation @ start[..., None])[..., 0]
    motion[..., 3, 3] = 1
    return motion


def transform(points: Floats, matrices: Floats) -> Floats:
    """Points (..., V, 3) under affine maps (..., 4, 4), in the points' precision."""
    matrices = matrices.astype(points.dtype)
    return _shift(points @ np.ascontiguousarray(matrices[..., :3, :3].swapaxes(-1, -2)), matrices[..., :3, 3])


def align(points: Floats, targets: Floats) -> Floats:
    """Points (..., V, 3) moved rigidly onto targets."""
    return transform(points, fit_rigid(points, targets))


def aligned_distance(points: Floats, targets: Floats) -> Floats:
    """Mean vertex distance (...,) after rigid alignment."""
    gaps = align(points, targets) - targets
    return np.asarray(np.sqrt(np.square(gaps) @ np.ones(3, gaps.dtype)).mean(-1))


def _shift(points: Floats, offsets: Floats) -> Floats:
    # One axis at a time: broadcasting over a last axis of three defeats numpy's inner loop.
    shifted = np.empty_like(points)
    for axis in range(3):
        np.add(points[..., axis], offsets[..., None, axis], out=shifted[..., axis])
    return shifted
