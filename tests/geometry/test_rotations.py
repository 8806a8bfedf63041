import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.geometry.rotations import vectors_to_rotations


def test_rotations_match_scipy_from_no_turn_to_more_than_a_half_turn():
    vectors = np.random.default_rng(0).standard_normal((5, 4, 3)) * np.array([0, 1e-9, 0.1, 1, 4])[:, None, None]
    expected = Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(5, 4, 3, 3)
    np.testing.assert_allclose(vectors_to_rotations(vectors), expected, atol=1e-12)
