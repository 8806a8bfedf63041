"""The proposer: a new person, each of whose limbs is posed as a blend of a few scans in much the same pose."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.generators.generator import Model, Sampler

KIND = "articulated"
CONCENTRATION = 0.3  # of the Dirichlet weights: mostly one or two scans have a say
TOGETHER = 0.3  # the share of samples whose limbs all take the same weights
CALMEST, BOLDEST = 0.6, 1.6  # how far the weights are from equal, against the Dirichlet's
MAIN, PLAINEST, QUIRKIEST = 2, 0.4, 1.3  # shape numbers that have unit spread, and the spread of all the others
LEADING, ODDEST = 6, 2.8  # shape numbers, and their greatest length: a Gaussian's tails are caricatures


@dataclass(frozen=True)
class Proposer:
    """An anchor is a scan's code without its shape: d numbers, for the pose and then the flesh."""

    anchors: Floats  # (2m, d) the scans, and then their mirror images
    neighbours: Ints  # (2m, k) the anchors nearest to each, itself included
    limbs: Ints  # (d,) numbers of one limb are blended alike
    wobble: Floats  # (24, 3, 3) rows: each joint's independent random turns at their largest, radians
    mirror: float  # the share of samples that start from a mirror image
    ease: float  # the share of the way to the rest pose that the boldest samples go back
    shapes: int

    def __call__(self, rng: np.random.Generator, ids: Ints) -> Floats:
        count, scans, size = len(ids), len(self.anchors) // 2, self.neighbours.shape[1]
        near = self.anchors[
            self.neighbours[rng.integers(scans, size=count) + scans * (rng.random(count) < self.mirror)]
        ]
        # Calm samples come near to unseen people, and bold ones teach more; so each has its own daring.
        daring = rng.random((count, 1, 1))
        weights = rng.dirichlet(np.full(size, CONCENTRATION), (count, self.limbs.max() + 1))
        weights = np.where(rng.random((count, 1, 1)) < TOGETHER, weights[:, :1], weights)
        weights = 1 / size + (weights - 1 / size) * (CALMEST + daring * (BOLDEST - CALMEST))
        blends = (weights.astype(np.float32).mT[..., self.limbs] * near).sum(1)
        blends = blends.clip(self.anchors.min(0), self.anchors.max(0))
        blends[:, 3:72] *= 1 - self.ease * daring[:, 0] ** 2
        blends[:, :72] += np.vecmat(daring**2 * rng.standard_normal((count, 24, 3)), self.wobble).reshape(count, 72)
        shapes = rng.standard_normal((count, self.shapes), np.float32)
        shapes[:, MAIN:] *= PLAINEST + daring[:, 0] * (QUIRKIEST - PLAINEST)
        shapes[:, :LEADING] /= np.maximum(np.linalg.norm(shapes[:, :LEADING], axis=1, keepdims=True) / ODDEST, 1)
        return np.hstack([shapes, blends])


def proposer_to_model(proposer: Proposer) -> Model:
    tensors = {name: value for name, value in asdict(proposer).items() if isinstance(value, np.ndarray)}
    return Model(KIND, {name: value for name, value in asdict(proposer).items() if name not in tensors}, tensors)


def load_sampler(model: Model, device: str = "cpu") -> Sampler:
    stored: dict[str, Any] = model.settings | model.tensors
    return Proposer(**stored)
