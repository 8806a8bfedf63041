"""The jitter control: a training body, plus a smooth random displacement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.generators.generator import Model, Sampler
from bodysmith.geometry.bodies import Bodies
from bodysmith.store.fingerprint import fingerprint

SIZE = 0.015  # metres: the standard deviation of the displacement along each axis
SCALE = 0.3  # metres: the standard deviation of the Gaussian kernel that correlates displacements
FIELDS = 48  # of the kernel's eigenfunctions
ANCHORS = 600


@dataclass(frozen=True)
class JitterSpace:
    """A code is a training body's row, then unit normal weights (3, FIELDS)."""

    bodies: Bodies
    fields: Floats  # (FIELDS, V)
    stamp: str  # of the bodies

    @property
    def dimension(self) -> int:
        return 1 + 3 * len(self.fields)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.stamp, self.fields)

    def decode(self, codes: Floats) -> Floats:
        rows = np.nan_to_num(codes[:, 0]).clip(0, len(self.bodies) - 1).astype(np.int64)
        moves = codes[:, 1:].reshape(-1, len(self.fields)) @ self.fields
        return np.asarray(self.bodies.read(rows) + moves.reshape(len(codes), 3, self.bodies.vertex_count).mT)


def smooth_fields(template: Floats) -> Floats:
    """Fields (FIELDS, V) whose sum, with unit normal weights, is one axis of the displacement (Nystrom's method)."""
    anchors = template[:: -(-len(template) // ANCHORS)].astype(np.float64)

    def kernel(points: Floats) -> Floats:
        return np.asarray(np.exp(-np.square(anchors[:, None] - points).sum(2) / (2 * SCALE**2)))

    values, vectors = np.linalg.eigh(kernel(anchors))
    fields = (vectors[:, -FIELDS:] / np.sqrt(values[-FIELDS:].clip(1e-9))).T @ kernel(template)
    return np.asarray(fields * SIZE / np.sqrt(np.square(fields).sum(0).mean()), np.float32)


def load_sampler(model: Model, device: str) -> Sampler:
    def sample(rng: np.random.Generator, ids: Ints) -> Floats:
        rows = rng.integers(model.settings["bodies"], size=len(ids))
        return np.column_stack([rows, rng.standard_normal((len(ids), model.settings["weights"]))])

    return sample
