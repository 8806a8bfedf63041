import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.geometry.rigid import align, aligned_distance, fit_rigid


def test_rotation_is_scipys_and_never_a_reflection():
    rng = np.random.default_rng(0)
    targets = rng.normal(size=(50, 3))
    points = np.stack([Rotation.random(rng=rng).apply(targets) + rng.normal(size=(50, 3)) / 9 + 4, -targets])
    for each, motion in zip(points, fit_rigid(points, targets), strict=True):
        expected = Rotation.align_vectors(targets - targets.mean(0), each - each.mean(0))[0]
        np.testing.assert_allclose(motion[:3, :3], expected.as_matrix(), atol=1e-9)


def test_a_moved_copy_comes_back():
    body = np.random.default_rng(1).normal(size=(200, 3)).astype(np.float32)
    moved = (Rotation.random(rng=2).apply(body) + 5).astype(np.float32)
    np.testing.assert_allclose(align(moved[None], body)[0], body, atol=1e-5)
    assert aligned_distance(moved, body) < 1e-5 < aligned_distance(moved * 1.01, body)
