"""The proposer: a new person, in a pose like those of a few scans that resemble each other.

Typical samples come near to unseen people, and bold ones teach a downstream model more. It draws both.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.generators.generator import Model, Sampler

KIND = "articulated"
CONCENTRATION = 0.3  # of the Dirichlet weights: mostly one or two scans have a say
TOGETHER = 0.3  # the share of bold samples whose limbs all take the same weights
REACH = 0.6  # how far the most daring weights go beyond the scans, from their mean
QUIRKS = 0.45  # the spread that is added to a typical sample's shape, which keeps it clear of the training people
LEADING, ODDEST = 6, 2.8  # shape numbers, and their greatest length: a Gaussian's tails are caricatures


@dataclass(frozen=True)
class Proposer:
    """An anchor is a scan's code without its S numbers of shape: d numbers, for the pose and then the flesh."""

    anchors: Floats  # (2m, d) the scans, and then their mirror images
    neighbours: Ints  # (2m, k) the anchors nearest to each, itself included
    limbs: Ints  # (d,) numbers of one limb are blended alike
    wobble: Floats  # (24, 3, 3) rows: each joint's independent random turns at their largest, radians
    centres: Floats  # (c, S + d) the means of the Gaussians that typical samples come from
    factors: Floats  # (c, r, S + d) and their directions
    typical: float  # the share of typical samples
    mirror: float  # the share of samples that start from a mirror image
    ease: float  # the share of the way to the rest pose that the most daring samples go back

    def __call__(self, rng: np.random.Generator, ids: Ints) -> Floats:
        is_typical = rng.random((len(ids), 1)) < self.typical
        codes = np.where(is_typical, self._draw_typical(rng, len(ids)), self._draw_bold(rng, len(ids)))
        leading = codes[:, : min(LEADING, self._shapes)]
        leading /= np.maximum(np.linalg.norm(leading, axis=1, keepdims=True) / ODDEST, 1)
        return codes.astype(np.float32)

    def _draw_typical(self, rng: np.random.Generator, count: int) -> Floats:
        chosen = rng.integers(len(self.centres), size=count)
        codes = self.centres[chosen] + np.vecmat(
            rng.standard_normal((count, self.factors.shape[1])), self.factors[chosen]
        )
        shapes, poses = np.hsplit(codes, [self._shapes])
        return np.hstack([shapes + QUIRKS * rng.standard_normal(shapes.shape), self._within_scans(poses)])

    def _draw_bold(self, rng: np.random.Generator, count: int) -> Floats:
        """Any shape. Each limb is its own blend of the neighbours, and every joint is turned a little at random."""
        scans, size = len(self.anchors) // 2, self.neighbours.shape[1]
        chosen = rng.integers(scans, size=count) + scans * (rng.random(count) < self.mirror)
        daring = rng.random((count, 1, 1))
        weights = rng.dirichlet(np.full(size, CONCENTRATION), (count, self.limbs.max() + 1))
        weights = np.where(rng.random((count, 1, 1)) < TOGETHER, weights[:, :1], weights)
        weights += REACH * daring * (weights - 1 / size)
        poses = self._within_scans((weights.mT[..., self.limbs] * self.anchors[self.neighbours[chosen]]).sum(1))
        poses[:, 3:72] *= 1 - self.ease * daring[:, 0]
        poses[:, :72] += np.vecmat(daring * rng.standard_normal((count, 24, 3)), self.wobble).reshape(count, 72)
        return np.hstack([rng.standard_normal((count, self._shapes)), poses])

    def _within_scans(self, poses: Floats) -> Floats:
        return np.asarray(poses.clip(self.anchors.min(0), self.anchors.max(0)))

    @property
    def _shapes(self) -> int:
        return int(self.centres.shape[1] - self.anchors.shape[1])


def proposer_to_model(proposer: Proposer) -> Model:
    tensors = {name: value for name, value in asdict(proposer).items() if isinstance(value, np.ndarray)}
    return Model(KIND, {name: value for name, value in asdict(proposer).items() if name not in tensors}, tensors)


def load_sampler(model: Model, device: str = "cpu") -> Sampler:
    stored: dict[str, Any] = model.settings | model.tensors
    return Proposer(**stored)
