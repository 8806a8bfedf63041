from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.report.privacy import are_far, are_public, first_public
from bodysmith.study.pools import ArmPool


def moved(vertices, millimetres):
    """Each vertex by that much, in a direction of its own."""
    steps = np.random.default_rng(0).normal(size=vertices.shape)
    return (vertices + millimetres / 1000 * steps / np.linalg.norm(steps, axis=-1, keepdims=True)).astype(np.float32)


def test_near_copies_are_withheld_raw_or_projected_and_in_any_position(run):
    rows = np.array([3, 40])
    for bodies in (run.bodies.read(rows), run.space.decode(run.real.scores[rows])):
        elsewhere = bodies @ Rotation.from_rotvec([1, 2, 0]).as_matrix() + 3
        assert not are_far(run, run.space, moved(elsewhere, 4.5)).any()
        assert are_far(run, run.space, moved(elsewhere, 5.5)).all()


def test_a_copy_in_the_arms_own_space_is_withheld(run):
    coarse = replace(run.space, basis=run.space.basis[:2])
    central = run.bodies.read(np.linalg.norm(run.real.scores[:, 2:], axis=1).argmin(keepdims=True))
    copy = coarse.decode(coarse.encode(central))
    assert are_far(run, run.space, copy).all() and not are_far(run, coarse, copy).any()


def test_a_training_person_in_a_new_pose_is_withheld(run):
    space = run.arm_space("articulated")
    codes = space.posed(space.encode(run.bodies.read(np.array([0, 30]))), "T")
    assert are_far(run, space, space.decode(codes)).all() and not are_public(run, "articulated", codes).any()


def test_a_control_and_a_body_that_is_no_number_are_withheld(run):
    codes = ArmPool(run, run.arm("jitter")).accepted(2)
    assert are_far(run, run.space, run.arm_space("jitter").decode(codes)).all()
    assert not are_public(run, "jitter", codes).any()
    codes = run.real.scores[:2] + run.space.spread
    codes[0, 3] = np.nan
    assert are_public(run, "gpca", codes).tolist() == [False, True]


def test_the_search_passes_over_copies(run):
    codes = run.real.scores[:7].copy()
    codes[[2, 5, 6]] += run.space.spread
    assert list(first_public(run, "gpca", codes, 2)) == [2, 5]
