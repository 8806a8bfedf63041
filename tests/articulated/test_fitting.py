import igl
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bodysmith.articulated.figure import unpose
from bodysmith.articulated.fitting import first_below, fit_articulated
from bodysmith.articulated.flesh import fit_flesh
from bodysmith.articulated.people import Unposed
from bodysmith.articulated.shapes import within_limits
from bodysmith.articulated.space import turns_to_cues
from bodysmith.body.model import open_body
from bodysmith.body.rigging import fit_rig, model_to_rig
from bodysmith.body.skeleton import Joint
from bodysmith.body.skinning import joint_transforms, skin
from bodysmith.datasets.sample import synthetic_people
from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.metrics.strain import fit_strain
from bodysmith.settings import Articulated
from bodysmith.shape.template import align_bodies, find_template
from bodysmith.verifier.features import cap_segments, mesh_features
from bodysmith.verifier.verdicts import calibrate


@pytest.fixture(scope="module")
def rig():
    return model_to_rig(open_body())


def test_unposing_undoes_skinning_wherever_the_body_lies(rig):
    rng, joints = np.random.default_rng(0), rig.joints(rig.rest)
    rotations = Rotation.from_rotvec(0.4 * rng.standard_normal((24, 3))).as_matrix()
    rest = rig.rest + 0.004 * rng.standard_normal(rig.rest.shape)
    posed = skin(rest, rig.skin_weights, joint_transforms(joints, rotations)) + np.array([1, 2, 3])
    assert np.linalg.norm(unpose(rig, rig.rest, joints, rotations, posed) - rest, axis=1).mean() < 2e-4


def test_a_bulge_is_learned_as_the_elbows_doing_and_not_the_persons(rig):
    owners, turns = np.repeat([0, 1], 100), np.zeros((200, 24, 3))
    turns[:, Joint.LEFT_ELBOW, 0] = np.tile(np.linspace(0, 1, 100), 2) + owners  # the second bends it further
    bulge = 0.01 * (rig.parts == Joint.LEFT_SHOULDER)[:, None] * [0, 0, 1]
    frames = (rig.rest + (1 - np.cos(turns[:, Joint.LEFT_ELBOW, :1, None])) * bulge).astype(np.float32)
    means = frames.reshape(2, 100, -1, 3).mean(1)
    found = Unposed(means, owners, owners.astype(str), turns, frames - means[owners])
    flesh, leftover, people = fit_flesh(rig.skin_weights, found, 8)
    assert np.abs(people[0] - people[1]).mean() < 0.3 * np.abs(means[0] - means[1]).mean()
    numbers = turns_to_cues(turns) @ flesh.slopes + flesh.offsets + leftover
    rebuilt = people[owners] + np.tensordot(numbers, flesh.directions, 1)
    assert np.abs(rebuilt - frames).mean() < 0.1 * np.abs(found.flesh).mean()


def test_features_are_narrowed_to_the_limit_and_no_further():
    slopes = np.random.default_rng(0).standard_normal((40, 4)) * [0, 0.02, 0.3, 5]
    mixing = within_limits(slopes, 0.75)
    np.testing.assert_allclose(np.linalg.norm(mixing @ slopes, axis=0)[2:], 0.75, rtol=1e-3)
    assert np.isclose(np.linalg.eigvalsh(mixing), 1).sum() == 38


@pytest.mark.parametrize(("limit", "expected"), [(11, 0), (8.5, 1.5), (0, 3)])
def test_the_search_stops_where_the_limit_is_met(limit, expected):
    assert first_below(np.arange(4.0), lambda value: 10 - value, limit) == pytest.approx(expected)


def test_five_people_in_one_pose_each_on_a_coarse_mesh_with_seams():
    body = open_body()
    _, faces, _, kept = igl.qslim(body.template.astype(np.float64), body.faces.astype(np.int32), 2400)
    twins = faces[:100].ravel()  # these faces get vertices of their own, as at a texture's seam
    faces = np.vstack([len(kept) + np.arange(300).reshape(-1, 3), faces[100:]])
    bodies = arrays_to_bodies(synthetic_people(5).load()[:, np.concatenate([kept, kept[twins]])], faces)
    rig, template = fit_rig(bodies), find_template(bodies)
    space, proposer = fit_articulated(align_bodies(bodies, template), rig, template, Articulated(trials=100))

    codes = proposer(np.random.default_rng(1), np.arange(400))
    vertices, segments, strain = space.decode(codes), cap_segments(rig), fit_strain(bodies)
    rule = calibrate(mesh_features(rig, segments, bodies.load()), floors=1.0, limit=3.0)
    assert space.dimension == space.pose.stop
    assert rule.judge(mesh_features(rig, segments, vertices)).accepted.mean() > 0.95
    assert strain(vertices).mean() < 1.15 * strain.mean(bodies)
    assert space.person_distance(codes).min() > 0.005
    assert np.abs(vertices[:, len(kept) :] - vertices[:, twins]).max() < 1e-4
    assert 0.7 < codes[:, space.shape].std() < 1.1
