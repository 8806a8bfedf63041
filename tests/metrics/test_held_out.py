import numpy as np
import pytest

from bodysmith.geometry.rigid import aligned_distance
from bodysmith.metrics.held_out import MARKER_NOISE, farthest_points, marker_error, nearest_sample
from bodysmith.study.pools import ArmPool


def test_the_held_out_distance_equals_a_search_of_every_sample(run):
    samples = run.score_codes(run.space, ArmPool(run, run.arm("dpca")).accepted(150))
    vertices = samples.bodies.load()
    nearest = [aligned_distance(vertices, body).min() for body in run.held_out.load()]
    assert nearest_sample(run.reference.held_out, samples) == pytest.approx(1000 * np.mean(nearest), rel=1e-3)


def test_the_marker_error_equals_that_of_least_squares_with_a_ridge(run):
    train, test = (each.load().astype(float) for each in (run.bodies, run.held_out))
    train, test, markers = train - train.mean(0), test - train.mean(0), farthest_points(run.space.template, 64)
    ridge = np.sqrt(len(train)) * MARKER_NOISE * np.eye(192)
    inputs = np.vstack([train[:, markers].reshape(-1, 192), ridge])
    weights = np.linalg.pinv(inputs)[:, : len(train)] @ train.reshape(len(train), -1)
    errors = (test[:, markers].reshape(-1, 192) @ weights).reshape(test.shape) - test
    halves = [run.bodies.select(rows) for rows in np.array_split(np.arange(len(train)), 2)]
    expected = 1000 * np.linalg.norm(errors, axis=2).mean()
    assert marker_error(run.space.template, halves, run.held_out) == pytest.approx(expected, rel=1e-3)


def test_jitter_moves_a_training_body_smoothly_by_15_mm(run):
    generator = run.generator("jitter")
    codes = generator.draw(0, 0)[1][:200]
    moves = generator.space.decode(codes) - run.bodies.read(codes[:, 0].astype(int))
    assert moves.std() == pytest.approx(0.015, rel=0.1)
    assert np.diff(moves[:, run.rig.faces[:, :2]], axis=2).std() < 0.002
