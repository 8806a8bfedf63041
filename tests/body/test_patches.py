import numpy as np
import pytest
import trimesh

from bodysmith.body.patches import AREA, mesh_to_patches
from bodysmith.errors import InputError

BALL = trimesh.creation.icosphere(4, radius=3)


@pytest.mark.parametrize("winding", [1, -1])
def test_a_sphere_has_outward_normals_and_great_circles(winding):
    patches = mesh_to_patches(BALL.vertices + 7, BALL.faces[:, ::winding])
    radius = np.sqrt(AREA / (4 * np.pi))
    np.testing.assert_allclose(patches.centre, 7)
    np.testing.assert_allclose(patches.scale * radius, 3, rtol=0.002)
    np.testing.assert_allclose(patches.normals, patches.points / radius, atol=0.06)
    arcs = radius * np.arccos((patches.points @ patches.points[0] / radius**2).clip(-1, 1))
    np.testing.assert_allclose(patches.geodesics(np.array([0]))[0], arcs, rtol=0.06, atol=0.02)


def test_loose_triangles_are_one_surface():
    corners = BALL.triangles.reshape(-1, 3) + 1e-6 * np.random.default_rng(0).normal(size=(BALL.faces.size, 3))
    patches = mesh_to_patches(corners, np.arange(len(corners)).reshape(-1, 3))
    assert patches.scale == pytest.approx(np.sqrt(BALL.area / AREA), rel=1e-4)
    assert np.isfinite(patches.geodesics(np.array([0]))).all()


@pytest.mark.parametrize(
    ("vertices", "faces", "cause"),
    [
        (BALL.vertices * np.nan, BALL.faces, "not finite"),
        (BALL.vertices * 0, BALL.faces, "no area"),
        (BALL.vertices, BALL.faces[:0], "no faces"),
    ],
)
def test_what_is_no_surface_is_refused(vertices, faces, cause):
    with pytest.raises(InputError, match=cause):
        mesh_to_patches(vertices, faces)
