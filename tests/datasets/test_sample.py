import pickle
import subprocess
import sys

import igl
import numpy as np
import pytest

from bodysmith.body.model import open_body
from bodysmith.body.skeleton import PARENTS, Joint
from bodysmith.body.skinning import skin
from bodysmith.datasets.motions import MOTIONS
from bodysmith.datasets.sample import sample_set, sample_takes, synthetic_people, synthetic_takes, true_joints
from bodysmith.errors import InputError


def test_it_has_the_size_of_the_papers_subset():
    bodies = sample_set()
    assert len(bodies) == len(set(bodies.names)) == 4498
    assert set(bodies.people) == {f"synthetic{number}" for number in range(10)}
    motions = [take.split("/")[1] for take in set(bodies.takes)]
    assert (motions.count("punching"), motions.count("jumping_jacks")) == (10, 7)
    assert (bodies.names[0], bodies.takes[0]) == ("synthetic0/punching/0000", "synthetic0/punching")


def test_rows_do_not_depend_on_what_is_read_with_them():
    bodies, rows = sample_set(), np.array([4497, 3, 302, 303, 3, *range(2000, 2020)])
    together = pickle.loads(pickle.dumps(bodies)).read(rows)
    assert together.dtype == np.float32
    np.testing.assert_allclose(together, [bodies.read(row[None])[0] for row in rows], atol=1e-6)
    jacks = sample_set(["squats", "jumping_jacks"])
    row = np.flatnonzero(jacks.names == bodies.names[303])
    np.testing.assert_allclose(jacks.read(row)[0], together[3], atol=1e-6)


def test_another_process_makes_the_same_bodies():
    code = "from bodysmith.datasets.sample import *; print(*sample_set().spread(9).load()[:, 99].ravel())"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    np.testing.assert_allclose(
        np.array(printed.split(), float), sample_set().spread(9).load()[:, 99].ravel(), atol=1e-6
    )


@pytest.mark.parametrize("motion", MOTIONS)
def test_motions_are_smooth_and_keep_to_the_floor_and_out_of_the_trunk(motion):
    model = open_body()
    forearms = np.flatnonzero(model.skin_weights.argmax(1) >= Joint.LEFT_WRIST)[::15]
    body = model.faces[(model.skin_weights.argmax(1)[model.faces] < Joint.LEFT_ELBOW).all(1)].astype(int)
    for take in sample_takes([motion])[::3]:
        joints = take.joints()
        assert 0.005 < np.abs(np.diff(joints, axis=0)).max() < 0.2
        assert np.ptp(np.linalg.norm(joints[:, 1:] - joints[:, PARENTS[1:]], axis=-1), axis=0).max() < 1e-5
        frames = take.vertices(np.arange(0, len(joints), 10)).astype(float)
        assert abs(frames[..., 1].min()) < 0.015
        for frame in frames[::6]:
            assert igl.winding_number(frame, body, frame[forearms]).max() < 0.5


def test_a_take_does_not_lie_on_a_closed_curve():
    """Half a second or more away, no frame comes near to repeating another."""
    for take in sample_takes():
        joints = (take.joints() - take.joints()[:, :1])[::2]
        gaps = np.linalg.norm(joints[:, None] - joints, axis=-1).mean(-1)
        assert gaps[np.triu_indices(len(gaps), 15)].min() > 0.007


def test_people_are_more_than_the_model_skinned():
    model, take = open_body(), sample_takes(["jumping_jacks"])[0]
    basis = np.column_stack([model.shape_directions.reshape(model.template.size, -1), model.template.ravel()])
    rest = take.person.rest.ravel()
    assert 0.001 < (rest - basis @ np.linalg.lstsq(basis, rest)[0]).std() < 0.006
    flesh = take.vertices(np.arange(40)) - skin(take.person.rest, model.skin_weights, take.transforms[:40])
    assert 0.003 < np.abs(flesh).max() < 0.03


def test_synthetic_people_differ_and_come_with_their_joints():
    bodies, takes = synthetic_people(24, seed=1), synthetic_takes(24, seed=1)
    assert len(set(bodies.people)) == len(bodies) == 24
    heights = np.array([np.ptp(take.person.rest[:, 1]) for take in takes])
    assert 1.5 <= heights.min() < 1.6 and 1.9 < heights.max() <= 2
    regressed = open_body().joint_regressor @ bodies.load()
    assert np.linalg.norm(regressed - true_joints(takes), axis=-1).mean() < 0.01
    assert np.abs(synthetic_people(1, seed=2).load() - bodies.load()[:1]).max() > 0.01


def test_an_unknown_motion_is_refused():
    with pytest.raises(InputError, match="waltz"):
        sample_set(["waltz"])
