from dataclasses import replace

import numpy as np
import pytest

from bodysmith.articulated.proposer import Proposer, load_sampler, proposer_to_model

# Two scans that are each other's neighbours, at 1 and 2 in every number, and their images at -1 and -2.
PROPOSER = Proposer(
    anchors=np.repeat([[1.0], [2.0], [-1.0], [-2.0]], 72, 1),
    neighbours=np.array([[0, 1], [1, 0], [2, 3], [3, 2]]),
    limbs=np.repeat([0, 1], 36),
    wobble=np.zeros((24, 3, 3)),
    mirror=0.2,
    ease=0.0,
    shapes=8,
)


def draw(proposer):
    return proposer(np.random.default_rng(0), np.arange(4000))


def test_a_limb_moves_as_one_apart_from_the_others_and_within_the_scanned_range():
    limbs = draw(PROPOSER)[:, 8:].reshape(-1, 2, 36)
    assert np.ptp(limbs, axis=2).max() == 0
    assert np.mean(np.abs(limbs[:, 0, 0] - limbs[:, 1, 0]) > 0.1) > 0.4
    assert np.abs(limbs).max() == 2
    assert np.mean(limbs < 0) == pytest.approx(0.2, abs=0.02)


def test_easing_draws_joints_towards_rest_but_leaves_the_root():
    shares = draw(replace(PROPOSER, ease=0.3))[:, 8:] / draw(PROPOSER)[:, 8:]
    assert (shares[:, :3] == 1).all()
    assert (shares[:, 3:].min(), shares[:, 3:].max()) == pytest.approx((0.7, 1), abs=0.01)


def test_a_stored_proposer_draws_the_same():
    np.testing.assert_array_equal(draw(load_sampler(proposer_to_model(PROPOSER))), draw(PROPOSER))
