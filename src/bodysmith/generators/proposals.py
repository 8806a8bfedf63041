"""GPCA and DPCA proposals: Gaussians in global scores, drawn from in turn."""

from collections.abc import Sequence

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.generators.generator import Model, Sampler
from bodysmith.shape.pca import Pca


def pcas_to_model(pcas: Sequence[Pca], space: Pca) -> Model:
    """Each PCA's independent Gaussian scores, projected into `space`.

    Projection is linear, so it is done once, on the mean and the basis. The PCAs' templates lie as the space's
    does. With the space as the only PCA this is GPCA.
    """
    factors = np.zeros((len(pcas), space.dimension, space.dimension), np.float32)
    for factor, pca in zip(factors, pcas, strict=True):
        factor[: pca.dimension] = pca.spread[:, None] * (pca.basis @ space.basis.T)
    means = space.project(np.stack([pca.mean for pca in pcas]))
    return Model("gaussians", {}, {"means": means, "factors": factors})


def load_sampler(model: Model, device: str) -> Sampler:
    means, factors = model.tensors["means"], model.tensors["factors"]

    def sample(rng: np.random.Generator, ids: Ints) -> Floats:
        codes = rng.standard_normal((len(ids), means.shape[1]), np.float32)
        for mode, (mean, factor) in enumerate(zip(means, factors, strict=True)):
            turns = slice((mode - int(ids[0])) % len(means), None, len(means))
            codes[turns] = codes[turns] @ factor + mean
        return codes

    return sample
