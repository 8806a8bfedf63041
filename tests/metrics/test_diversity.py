import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bodysmith.body.model import open_body
from bodysmith.body.rigging import model_to_rig
from bodysmith.datasets.sample import sample_set
from bodysmith.metrics.diversity import average_pairwise_distance, rooted_joints


def test_apd_is_the_mean_over_distinct_pairs_and_the_first_22_joints():
    joints = np.random.default_rng(0).normal(size=(7, 24, 3))
    naive = [np.linalg.norm(a[:22] - b[:22], axis=1).mean() for a, b in itertools.combinations(joints, 2)]
    assert average_pairwise_distance(joints) == pytest.approx(np.mean(naive))


def test_where_a_body_stands_and_which_way_it_faces_add_no_diversity():
    rig, vertices, rng = model_to_rig(open_body()), sample_set().spread(4).load(), np.random.default_rng(0)
    moved = vertices @ Rotation.random(4, rng).as_matrix() + rng.normal(size=(4, 1, 3))
    np.testing.assert_allclose(rooted_joints(rig, moved), rooted_joints(rig, vertices), atol=1e-4)
