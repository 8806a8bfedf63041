"""What every generator is to the rest of the product, and how one is stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bodysmith.arrays import Arrays, Floats, Ints
from bodysmith.geometry.space import Space
from bodysmith.store.stage import Stage

BLOCK = 500  # codes drawn together. Part of what a seed means, so part of the stored format
Sampler = Callable[[np.random.Generator, Ints], Floats]  # randomness and the ids (n,) of a block, to codes


@dataclass(frozen=True)
class Generator:
    space: Space
    sample: Sampler

    def draw(self, seed: int, block: int) -> tuple[Ints, Floats]:
        """One block's ids (BLOCK,) and codes (BLOCK, d), whoever draws it and whatever was drawn before."""
        ids = np.arange(block * BLOCK, (block + 1) * BLOCK)
        return ids, np.asarray(self.sample(np.random.default_rng([seed, block]), ids), np.float32)


@dataclass(frozen=True)
class Model:
    """A generator at rest."""

    kind: str
    settings: dict[str, Any]
    tensors: Arrays


def write_model(stage: Stage, model: Model, **summary: object) -> None:
    (stage.folder / "tensors.npz").write_arrays(model.tensors)
    stage.finish(kind=model.kind, settings=model.settings, **summary)


def read_model(stage: Stage) -> Model:
    summary = stage.summary()
    return Model(summary["kind"], summary["settings"], (stage.folder / "tensors.npz").read_arrays())
