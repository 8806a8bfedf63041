"""A user's generator as an arm. Its code is a seed, so a pool decodes to exactly the bodies that the user drew."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bodysmith.arrays import Arrays, Floats, Ints
from bodysmith.errors import InputError
from bodysmith.generators.generator import Model, Sampler, write_model
from bodysmith.plugins import OwnGenerator, blaming
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.stage import Stage
from bodysmith.study.arms import Arm
from bodysmith.study.run import Run

WORDS, WORD = 3, 1 << 24  # of a seed; float32 holds each exactly


@dataclass(frozen=True)
class SeedSpace:
    own: OwnGenerator
    model: Arrays
    vertex_count: int
    stamp: str  # of the plug-in
    dimension: int = WORDS

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.stamp, self.own.name, self.model)

    def decode(self, codes: Floats) -> Floats:
        vertices = np.full((len(codes), self.vertex_count, 3), np.nan, np.float32)
        for row in np.flatnonzero((np.abs(codes) < WORD).all(1)):
            with blaming(f"the generator {self.own.name}"):
                body = np.asarray(
                    self.own.draw(self.model, np.random.default_rng(np.abs(codes[row]).astype(int))), "f4"
                )
            if body.shape != vertices.shape[1:]:
                raise InputError(f"the generator {self.own.name} must give {vertices.shape[1:]}, not {body.shape}")
            vertices[row] = body
        return vertices


def write_space(stage: Stage, run: Run, arm: Arm) -> None:
    with blaming(f"fitting {arm.name}"):
        fitted = run.plugin.generators[arm.name].fit(run.bodies, run.rig)
        tensors = {name: np.asarray(array) for name, array in fitted.items()}
    if loose := [name for name, array in tensors.items() if array.dtype.hasobject]:
        raise InputError(f"fitting {arm.name} must give a dict of numpy arrays, and {loose[0]!r} is not one")
    model = Model("own", {"name": arm.name}, tensors)
    first, second = load_space(model, run, "cpu").decode(np.zeros((2, WORDS), np.float32))
    if not np.array_equal(first, second, equal_nan=True):
        raise InputError(f"the generator {arm.name} gave two bodies for one seed; take all randomness from its `rng`")
    write_model(stage, model)


def load_space(model: Model, run: Run, device: str) -> SeedSpace:
    own = run.plugin.generators[model.settings["name"]]
    return SeedSpace(own, model.tensors, len(run.rig.rest), run.plugin.fingerprint)


def write_seeds(stage: Stage, run: Run, arm: Arm) -> None:
    write_model(stage, Model("seeds", {}, {}))


def load_sampler(model: Model, device: str) -> Sampler:
    def sample(rng: np.random.Generator, ids: Ints) -> Floats:
        return rng.integers(WORD, size=(len(ids), WORDS)).astype(np.float32)

    return sample
