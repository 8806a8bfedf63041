import igl
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from bodysmith.body.model import OPEN_BODY, male_shape, open_body
from bodysmith.body.skeleton import PARENTS, Joint

MODEL = open_body()
JOINTS = MODEL.joint_regressor @ MODEL.template


def mesh(vertices=MODEL.template):
    return trimesh.Trimesh(vertices, MODEL.faces, process=False)


def test_the_surface_is_a_sphere_of_well_shaped_triangles():
    surface = mesh()
    assert surface.is_volume and surface.body_count == 1 and surface.euler_number == 2
    assert np.degrees(surface.face_angles.min()) > 15
    assert OPEN_BODY.stat().st_size < 5e6


def test_no_triangle_cuts_another():
    cgal = pytest.importorskip("igl.copyleft.cgal")
    assert not len(cgal.remesh_self_intersections(mesh().vertices, mesh().faces, detect_only=True)[2])


def test_it_stands_on_the_floor_facing_z_with_its_left_towards_x():
    assert MODEL.template[:, 1].min() == 0
    assert JOINTS[Joint.LEFT_FOOT, 2] > JOINTS[Joint.LEFT_ANKLE, 2] + 0.1
    assert all((JOINTS[joint, 0] > 0.05) == joint.name.startswith("LEFT") for joint in Joint)
    assert KDTree(MODEL.template).query(MODEL.template * [-1, 1, 1])[0].max() < 2e-4


@pytest.mark.parametrize("hinge", [Joint.LEFT_KNEE, Joint.RIGHT_KNEE, Joint.LEFT_ELBOW, Joint.RIGHT_ELBOW])
def test_the_limbs_are_straight(hinge):
    upper, lower = np.diff(JOINTS[[PARENTS[hinge], hinge, PARENTS.index(hinge)]], axis=0)
    assert upper @ lower > np.cos(np.radians(2)) * np.linalg.norm(upper) * np.linalg.norm(lower)


def test_joints_lie_inside_the_body_and_every_joint_has_skin():
    assert (igl.winding_number(mesh().vertices, mesh().faces, JOINTS.astype(float)) > 0.99).all()
    for rows in (MODEL.joint_regressor, MODEL.skin_weights):
        assert rows.min() >= 0
        np.testing.assert_allclose(rows.sum(1), 1, atol=1e-5)
    assert np.bincount(MODEL.skin_weights.argmax(1), minlength=24).min() >= 40
    assert np.count_nonzero(MODEL.skin_weights, axis=1).max() <= 4


def test_unit_normal_coefficients_give_adults():
    bodies = MODEL.shaped(np.random.default_rng(0).normal(size=(10, 10, len(male_shape()))))
    heights = np.ptp(bodies[..., 1], axis=-1).ravel()
    indices = [1000 * mesh(body).volume for body in bodies.reshape(100, -1, 3)] / heights**2
    assert 1.68 < heights.mean() < 1.75 and 0.08 < heights.std() < 0.14
    assert 22 < indices.mean() < 27 and indices.max() > 31
    assert MODEL.shaped(male_shape())[:, 1].max() > MODEL.shaped(-male_shape())[:, 1].max() + 0.1
