"""The directions in which people differ: those of the training people, widened by a prior."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.generators.jitter import smooth_fields
from bodysmith.verifier.features import cap_segments, mesh_features
from bodysmith.verifier.verdicts import Calibration

K = dict(nu=4.0, own=1.0, open=1.0, prop=0.5, size=0.3, fields=0.3, z=0.8)


def fit_shapes(rig: Rig, people: Floats, prior: Floats, rule: Calibration, size: int) -> tuple[Floats, Floats]:
    """A mean (V, 3) and `size` directions (S, V, 3) for unit normal numbers, from people (P, V, 3) at rest."""
    from bodysmith.body.model import open_body

    mean = people.mean(0)
    trust = len(people) / (len(people) + K["nu"])
    own = (people - mean) * np.sqrt(trust / max(len(people) - 1, 1)) * K["own"]
    S = open_body().shape_directions.shape[2]
    scales = np.r_[K["size"], [K["open"]] * S, [K["prop"]] * (len(prior) - S - 1)] * np.sqrt(1 - trust)
    fields = K["fields"] * (smooth_fields(mean)[:, None, :, None] * np.eye(3)[:, None]).reshape(-1, *mean.shape)
    stack = np.concatenate([own, prior * scales[:, None, None], fields], dtype=np.float32)
    stack = _within_limits(rig, mean, stack - stack.mean(1, keepdims=True), rule)
    rows = stack.reshape(len(stack), -1)
    vectors = np.linalg.eigh((rows @ rows.T).astype(np.float64))[1][:, ::-1][:, :size]
    return mean, np.tensordot(vectors.T.astype(np.float32), stack, 1)


def _within_limits(rig: Rig, mean: Floats, directions: Floats, rule: Calibration) -> Floats:
    segments, step = cap_segments(rig), 0.25
    up, down = (mesh_features(rig, segments, mean + sign * step * directions) for sign in (1, -1))
    slopes = (up - down) / (2 * step) / rule.sigma  # (K, 12)
    noise = np.zeros(12)
    for _ in range(200):
        precision = np.diag(noise)
        cov = slopes.T @ slopes
        post = np.linalg.solve(np.eye(12) + cov @ precision, cov)
        noise = np.maximum(noise + 0.3 * (K["z"] ** -2 - 1 / np.diag(post)), 0)
    left, values, _ = np.linalg.svd(slopes * np.sqrt(noise), full_matrices=False)
    shrink = (left * (1 - 1 / np.sqrt(1 + values**2))).astype(np.float32)
    return directions - np.tensordot(shrink, np.tensordot(left.T.astype(np.float32), directions, 1), 1)
