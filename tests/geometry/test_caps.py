import numpy as np
import pytest
import trimesh

from bodysmith.geometry.caps import cap_parts


def test_slices_of_a_sphere_have_their_closed_form_volumes_wherever_it_lies():
    sphere = trimesh.creation.icosphere(5)
    parts = np.digitize(sphere.vertices[:, 1], [-0.5, 0.5])
    volumes = cap_parts(np.array(sphere.faces), parts, 3).volumes(sphere.vertices + np.array([[[0]], [[30]]]))
    cap = np.pi * 0.5**2 * (3 - 0.5) / 3
    np.testing.assert_allclose(volumes[0], [cap, 4 / 3 * np.pi - 2 * cap, cap], rtol=0.02)
    np.testing.assert_allclose(volumes[1], volumes[0], rtol=1e-9)
    assert volumes[0].sum() == pytest.approx(sphere.volume)


def test_a_hole_is_closed_too():
    box = trimesh.creation.box((1, 2, 3))
    lidless = np.array(box.faces[box.face_normals[:, 2] < 0.5])
    assert cap_parts(lidless, np.zeros(8, int), 1).volumes(box.vertices[None] + 7)[0, 0] == pytest.approx(6)
