from dataclasses import replace

import numpy as np
import pytest
from breaking import ARMS, broken_bodies, scale_limb
from scipy.spatial.transform import Rotation

from bodysmith.verifier.features import FEATURES, STAGES, mesh_features
from bodysmith.verifier.verdicts import calibrate

NAMES = [feature.name for feature in FEATURES]


def features(run, meshes):
    return mesh_features(run.rig, run.verifier.geometry.segments, np.array(meshes, np.float32))


def test_compiled_features_equal_mesh_features_whatever_the_batching(run):
    codes = np.concatenate([run.generator("dpca").draw(5, block)[1] for block in range(2)])[:700]
    compiled = run.verifier.geometry.compiled(codes)
    np.testing.assert_allclose(compiled, features(run, run.space.decode(codes)), rtol=1e-4)
    np.testing.assert_allclose(run.verifier.geometry.compiled(codes[600:603]), compiled[600:603], rtol=1e-5)


def test_features_ignore_rigid_motion_and_size(run):
    body = run.bodies.load()[3]
    here, there = features(run, [body, 1.2 * Rotation.random(rng=0).apply(body) + 3])
    np.testing.assert_allclose(there, here, rtol=1e-4)


def test_features_read_a_known_change(run):
    body = run.rig.rest
    plain, longer, thinner = features(
        run, [body, scale_limb(run.rig, body, ARMS[0], along=1.25), scale_limb(run.rig, body, ARMS[1], across=0.7)]
    )
    assert (longer / plain)[NAMES.index("left_to_right_arm_length")] == pytest.approx(1.25, abs=0.03)
    assert (thinner / plain)[NAMES.index("right_forearm_area")] == pytest.approx(0.49, abs=0.03)
    assert (thinner / plain)[NAMES.index("left_forearm_area")] == pytest.approx(1, abs=0.01)


def test_strangers_pass_until_they_are_broken(run):
    strangers = run.held_out.load()
    assert run.verifier.judge_meshes(strangers).accepted.mean() >= 0.85
    for fault, meshes in broken_bodies(run.rig, strangers).items():
        assert run.verifier.judge_meshes(meshes).accepted.mean() <= 0.05, fault


def test_the_first_failed_stage_and_the_worst_feature_are_named():
    rule = calibrate(np.array([[0.5] * 12, [1.5] * 12]), floors=1, limit=3)
    candidates = np.ones((5, 12))
    candidates[0, 0], candidates[1, [5, 9]], candidates[2, 11], candidates[3, 2] = 2.5, [2.6, -3], 2.6, np.nan
    verdicts = rule.judge(candidates)
    assert [STAGES[stage] for stage in verdicts.stage[1:4]] == ["volume", "area", "length"]
    assert verdicts.accepted.tolist() == [True, False, False, False, True]
    assert (verdicts.feature[1], verdicts.z[1]) == (9, -8)
    assert verdicts.counts().tolist() == [2, 1, 1, 1]


def test_floors_admit_a_small_difference_that_identical_references_would_not():
    rule, candidate = calibrate(np.ones((5, 12)), floors=1, limit=3), np.full((1, 12), 1.03)
    assert rule.judge(candidate).accepted[0]
    assert not replace(rule, floors=0).judge(candidate).accepted[0]
