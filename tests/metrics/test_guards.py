import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.metrics.likeness import copy_rate_between_takes, find_copies, find_duplicates
from bodysmith.metrics.strain import fit_strain


def scored(run, meshes, **labels):
    return run.score_bodies(arrays_to_bodies(np.array(meshes), run.rig.faces, **labels))


def test_copies_are_found_moved_or_projected_and_near_misses_are_not(run):
    body = run.bodies.load()[4]
    projected = run.space.decode(run.real.scores[4:5])[0]
    samples = scored(run, [Rotation.random(rng=0).apply(body) + 1, projected, body * 1.001, body * 1.004])
    assert find_copies(samples, run.real, run.projected(run.space)).tolist() == [True, True, True, False]
    assert find_copies(samples, run.real).tolist() == [True, False, True, False]


def test_duplicates_need_a_twin_and_real_copies_one_in_another_take(run):
    a, b, c = run.bodies.spread(3).load()
    samples = scored(run, [a, a, a, a, a, b, b * 1.001, c], takes=list("11144233"))
    assert find_duplicates(samples).tolist() == [True] * 7 + [False]
    assert copy_rate_between_takes(samples, samples) == 2 / 4


def test_strain_is_the_log_of_a_uniform_stretch(run):
    body = run.rig.rest
    strain = fit_strain(arrays_to_bodies(np.array([0.5 * body, body, 1.1 * body]), run.rig.faces))
    assert strain(np.array([body, body * 1.3, body / 1.3])) == pytest.approx([0, np.log(1.3), np.log(1.3)], abs=1e-5)
