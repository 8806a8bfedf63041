"""The proposer: a new person, in a pose near one that was scanned."""

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.generators.generator import Model, Sampler

KIND = "articulated"


def load_sampler(model: Model, device: str = "cpu") -> Sampler:
    anchors = model.tensors["anchors"]

    def sample(rng: np.random.Generator, ids: Ints) -> Floats:
        poses = anchors[rng.integers(len(anchors), size=len(ids))]
        poses[:, :72] += 0.03 * rng.standard_normal((len(ids), 72))
        return np.hstack([rng.standard_normal((len(ids), model.settings["shapes"])), poses])

    return sample
