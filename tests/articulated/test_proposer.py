from dataclasses import replace

import numpy as np
import pytest

from bodysmith.articulated.proposer import Proposer, load_sampler, proposer_to_model
from bodysmith.articulated.typical import water_fill

# Two scans that are each other's neighbours, at 1 and 2 in every number, and their images at -1 and -2.
PROPOSER = Proposer(
    anchors=np.repeat([[1.0], [2.0], [-1.0], [-2.0]], 72, 1),
    neighbours=np.array([[0, 1], [1, 0], [2, 3], [3, 2]]),
    limbs=np.repeat([0, 1], 36),
    wobble=np.zeros((24, 3, 3)),
    centres=np.zeros((1, 80)),
    factors=0.5 * np.eye(1, 80, 20)[None],
    typical=0.0,
    mirror=0.2,
    ease=0.0,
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


def test_typical_samples_move_only_along_their_factors():
    poses = draw(replace(PROPOSER, typical=0.6))[:, 8:]
    typical = poses[poses[:, 0] == 0]
    assert len(typical) / len(poses) == pytest.approx(0.6, abs=0.03)
    np.testing.assert_allclose(typical.std(0), 0.5 * np.eye(72)[12], atol=0.02)


def test_water_filling_takes_the_same_variance_off_every_direction():
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]
    moves = np.diag([3, 2, 0.5, 0]) @ turn
    kept = water_fill(moves, 1.0) @ moves.T
    np.testing.assert_allclose(kept.T @ kept, np.diag([8, 3, 0, 0]), atol=1e-9)


def test_a_stored_proposer_draws_the_same():
    np.testing.assert_array_equal(draw(load_sampler(proposer_to_model(PROPOSER))), draw(PROPOSER))
