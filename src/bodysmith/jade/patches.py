"""Each joint's features of the surface: a linear basis on a patch of the unposed body.

Patches overlap and are blended, so features from different bodies meet without a seam.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from bodysmith.arrays import Floats, Ints
from bodysmith.body.priors import TREE_STEPS
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import Joint
from bodysmith.jade.regression import fit_within_people
from bodysmith.jade.turns import turns_to_local

CUED = np.argsort(TREE_STEPS, axis=1, kind="stable")[:, :5]  # each joint and its nearest
REACH = 0.1  # of a turn's effect on the flesh, as a share of the body's height
FAINT = 0.05  # a skin weight below this puts no vertex in a patch
SMOOTH_FIELDS = 64  # of each axis and patch
SMOOTH_SIZE = 0.001  # metres
UNIT = 0.01  # metres, root mean square over a patch, that one unit of a feature moves it


@dataclass(frozen=True)
class Patches:
    """The patches' vertices, laid end to end: M in all."""

    ends: Ints  # (24,) where each patch stops
    vertices: Ints  # (M,)
    shares: Floats  # (M,) each vertex's sum to one
    correctives: Floats  # (c, 3M) from a part's pose cues to its patch's displacement, metres
    basis: Floats  # (d, 3M) orthogonal within a patch, under the shares

    def encode(self, displacements: Floats, cues: Floats) -> Floats:
        """Features (n, 24, d) of displacements (n, V, 3) from the mean, less what cues (n, 24, c) explain."""
        flat, features = displacements.reshape(len(cues), -1), []
        for joint, (span, columns, shares) in enumerate(self._each):
            rest = flat.take(columns, 1) - cues[:, joint] @ self.correctives[:, span]
            features.append((rest * shares) @ self.basis[:, span].T * (3 / UNIT**2 / max(shares.sum(), 1e-9)))
        return np.stack(features, 1)

    def decode(self, features: Floats, cues: Floats) -> Floats:
        """Displacements (n, V, 3)."""
        # With the bodies along the last axis, adding a patch moves whole rows.
        flat = np.zeros((3 * (self.vertices.max() + 1), len(cues)), np.float32)
        inputs = np.concatenate([cues, features], 2, dtype=np.float32)
        for joint, (span, columns, _) in enumerate(self._each):
            flat[columns] += self._blended[span] @ inputs[:, joint].T
        return np.ascontiguousarray(flat.T).reshape(len(cues), -1, 3)

    @cached_property
    def _each(self) -> list[tuple[slice, Ints, Floats]]:
        spans = [slice(3 * start, 3 * end) for start, end in zip([0, *self.ends[:-1]], self.ends, strict=True)]
        columns, shares = (3 * self.vertices[:, None] + np.arange(3)).ravel(), np.repeat(self.shares, 3)
        return [(span, columns[span], shares[span]) for span in spans]

    @cached_property
    def _blended(self) -> Floats:
        return np.ascontiguousarray((np.vstack([self.correctives, self.basis]) * np.repeat(self.shares, 3)).T)


def turns_to_cues(turns: Floats) -> Floats:
    """For each part (n, 24, c): the turns of the nearest joints, each relative to its parent."""
    return turns_to_local(turns).astype(np.float32)[:, CUED].reshape(len(turns), 24, -1)


def fit_patches(rig: Rig, displacements: Floats, cues: Floats, people: Ints, size: int, ridge: float) -> Patches:
    """From unposed bodies' displacements (n, V, 3) from their mean, and centred pose cues (n, 24, c)."""
    shares = np.maximum(rig.skin_weights - FAINT, 0) + 1e-6 * np.eye(24)[rig.skin_weights.argmax(1)]
    shares = (shares / shares.sum(1, keepdims=True)).astype(np.float32)
    members = [np.flatnonzero(column) for column in shares.T]
    correctives, bases = [], []
    for joint, vertices in enumerate(members):
        patch = displacements.take(vertices, 1)
        slopes = fit_within_people(cues[:, joint], patch, people, ridge, _relevance(rig, joint, vertices))
        correctives.append(slopes.swapaxes(0, 1).reshape(cues.shape[2], -1))
        rows = patch.reshape(len(cues), -1) - cues[:, joint] @ correctives[-1]
        bases.append(_fit_basis(rows, rig.rest[vertices], shares[vertices, joint], size))
    own = np.concatenate([shares[vertices, joint] for joint, vertices in enumerate(members)])
    ends = np.cumsum([len(vertices) for vertices in members])
    return Patches(ends, np.concatenate(members), own, np.hstack(correctives), np.hstack(bases))


def _relevance(rig: Rig, joint: int, vertices: Ints) -> Floats:
    """Of each cue to each vertex (m, c). A turn shapes the flesh near it: hips and knees that bend together in all
    the data must not be mistaken for each other when an edit bends one alone."""
    distances = cdist(rig.rest[vertices], rig.joints(rig.rest)[CUED[joint]]) / (REACH * np.ptp(rig.rest[:, 1]))
    adjacent = (TREE_STEPS[joint, CUED[joint]] <= 1) & (CUED[joint] != Joint.PELVIS)  # its turn is the whole body's
    return np.repeat(np.exp(-np.square(distances)) * adjacent, 9, 1)


def _fit_basis(rows: Floats, points: Floats, shares: Floats, size: int) -> Floats:
    """Principal directions (size, 3m) of rows (n, 3m), and where a few bodies leave room, smooth fields."""
    basis = np.zeros((size, rows.shape[1]), np.float32)
    if not len(points):
        return basis
    roots = np.sqrt(np.repeat(shares / shares.sum(), 3))
    stacked = np.vstack([rows / np.sqrt(len(rows)), _smooth_fields(points)], dtype=np.float32) * roots
    frame = stacked.T @ np.random.default_rng(0).standard_normal((len(stacked), size + 32), np.float32)
    for _ in range(2):
        frame = stacked.T @ np.linalg.qr(stacked @ np.linalg.qr(frame)[0])[0]
    directions = np.linalg.svd(frame, full_matrices=False)[0].T[:size]
    basis[: len(directions)] = UNIT * directions / roots
    return basis


def _smooth_fields(points: Floats) -> Floats:
    """Displacements (k, 3m) of points (m, 3) whose covariance falls off smoothly with distance."""
    anchors = points[:: 1 + len(points) // (4 * SMOOTH_FIELDS)]
    reach = np.linalg.norm(points.std(0)) + 1e-9
    energies, modes = eigh(np.exp(-cdist(anchors, anchors) / reach) + 1e-6 * np.eye(len(anchors)))
    fields = np.exp(-cdist(points, anchors) / reach) @ (modes / np.sqrt(energies))[:, -SMOOTH_FIELDS:]
    return np.asarray(SMOOTH_SIZE * np.kron(fields.T, np.eye(3)))
