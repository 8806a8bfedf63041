import figures
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from bodysmith.body.fitting import fit_body
from bodysmith.body.model import open_body
from bodysmith.body.skeleton import Joint
from bodysmith.body.skinning import joint_transforms, skin
from bodysmith.errors import InputError

FACES = open_body().faces


def assert_recovered(random, vertices, faces, joints):
    vertices, faces, joints = figures.scrambled(random, vertices, faces, joints)
    fit = fit_body(vertices, faces)
    misses = np.linalg.norm(fit.joints - joints, axis=1) / fit.scale
    assert misses.mean() < 0.015
    assert misses.max() < 0.05
    assert fit.error / fit.scale < 0.005


@pytest.mark.parametrize(("pose", "child"), [(None, False), (None, True), ("squat", False), ("all fours", False)])
def test_a_person_is_recovered_from_a_coarse_mesh(pose, child):
    random = np.random.default_rng(1)
    vertices, joints = figures.person(random, pose, child=child)
    assert_recovered(random, *figures.decimated(vertices, FACES, 1000), joints)


def test_limbs_may_have_grown_together():
    random = np.random.default_rng(2)
    vertices, joints = figures.person(random, "attention")
    assert_recovered(random, *figures.fused(vertices, FACES), joints)


def test_holes_noise_loose_pieces_and_unused_vertices_do_no_harm():
    random = np.random.default_rng(3)
    vertices, joints = figures.person(random)
    ball = trimesh.creation.icosphere(2, radius=0.012)
    faces = np.vstack([ball.faces + len(vertices), FACES[random.random(len(FACES)) > 0.05], FACES[:200]])
    noisy = vertices + 0.001 * random.normal(size=vertices.shape)
    assert_recovered(random, np.vstack([noisy, ball.vertices + joints[Joint.HEAD], [90, 90, 90]]), faces, joints)


def test_the_fit_follows_a_rigid_motion_and_a_change_of_units():
    vertices, _ = figures.person(np.random.default_rng(4))
    turn = Rotation.random(random_state=0)
    fit, moved = fit_body(vertices, FACES), fit_body(1000 * turn.apply(vertices) + 50, FACES)
    np.testing.assert_allclose((moved.vertices - 50) / 1000, turn.apply(fit.vertices), atol=0.001)
    np.testing.assert_array_equal(fit_body(vertices, FACES).vertices, fit.vertices)

    # Its fields tell one story.
    weights = open_body().skin_weights
    np.testing.assert_allclose(skin(fit.rest, weights, fit.transforms), fit.vertices, atol=1e-5)
    posed = skin(fit.rest, weights, joint_transforms(fit.rest_joints, fit.rotations))
    np.testing.assert_allclose(posed + fit.joints[0] - fit.rest_joints[0], fit.vertices, atol=1e-5)


def test_other_things_are_refused():
    for name, mesh in figures.non_humans().items():
        with pytest.raises(InputError, match="no human"):
            fit_body(*mesh)
            pytest.fail(f"{name} was taken for a person")


@pytest.mark.parametrize(("person", "pose"), [(0, 8), (1, 3), (2, 7), (3, 6)])
def test_real_scans_agree_on_where_their_landmarks_lie(faust, person, pose):
    from rigging import landmarks_on_open_body

    places = [landmarks_on_open_body(faust, *scan)[0] for scan in ((3 - person, 0), (person, pose))]
    gaps = np.linalg.norm(places[0] - places[1], axis=1)
    assert gaps.mean() < 0.03
    assert np.quantile(gaps, 0.99) < 0.15
