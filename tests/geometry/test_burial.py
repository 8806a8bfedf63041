import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from bodysmith.geometry.burial import buried_shares


@pytest.mark.parametrize("apart", [0.3, 1.0, 1.7, 2.1])
def test_two_balls_share_their_lens_however_they_lie(apart):
    ball = trimesh.creation.icosphere(4)
    points = np.vstack([ball.vertices, ball.vertices + np.array([apart, 0, 0])])
    faces = np.vstack([ball.faces, ball.faces + len(ball.vertices)])
    turned = 7 * points @ Rotation.random(3, rng=0).as_matrix() + 100
    lens = np.pi * (4 + apart) * max(0, 2 - apart) ** 2 / 12
    np.testing.assert_allclose(buried_shares(turned, faces), lens / (8 * np.pi / 3), rtol=0.03, atol=1e-9)


def test_a_hole_buries_nothing():
    ball = trimesh.creation.icosphere(3)
    assert buried_shares(ball.vertices[None], ball.faces[100:]) == pytest.approx(0, abs=1e-9)
