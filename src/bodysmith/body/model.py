"""A skinned body with a linear shape space, stored as SMPL stores one."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bodysmith.arrays import Floats, Ints

OPEN_BODY = Path(__file__).with_name("open_body.npz")


@dataclass(frozen=True)
class BodyModel:
    """At rest, in metres. The open body stands on y = 0 in an A pose and faces +Z."""

    template: Floats  # (V, 3)
    faces: Ints  # (F, 3)
    shape_directions: Floats  # (V, 3, S) scaled so that coefficients are unit normal over adults
    joint_regressor: Floats  # (24, V) each row sums to one
    skin_weights: Floats  # (V, 24) each row sums to one

    def shaped(self, betas: Floats) -> Floats:
        """Rest vertices (..., V, 3) for shape coefficients (..., S)."""
        directions = self.shape_directions.reshape(self.template.size, -1)
        offsets = np.asarray(betas, directions.dtype) @ directions.T
        return np.asarray(self.template + offsets.reshape(*offsets.shape[:-1], -1, 3))


@cache
def open_body() -> BodyModel:
    """The body that ships with the package (docs/open-body.md). Its arrays are shared: do not change them."""
    with np.load(OPEN_BODY) as stored:
        return BodyModel(
            template=stored["template"],
            faces=stored["faces"],
            shape_directions=stored["shape_directions"].astype(np.float32),
            joint_regressor=stored["joint_regressor"],
            skin_weights=stored["skin_weights"],
        )


@cache
def male_shape() -> Floats:
    """The open body's coefficients (S,) for the average man. The average woman's are their negative."""
    with np.load(OPEN_BODY) as stored:
        return np.asarray(stored["male_shape"])
