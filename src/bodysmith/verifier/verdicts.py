"""Reference calibration and the screening rule."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints
from bodysmith.verifier.features import FEATURES, STAGES

FLOORS = np.array([feature.floor for feature in FEATURES])
STAGE_OF = np.array([STAGES.index(feature.stage) for feature in FEATURES])
ROUNDING = 1e-5  # the least sigma even under the paper's rule, since symmetric bodies have none


@dataclass(frozen=True)
class Verdicts:
    stage: Ints  # (n,) the first of STAGES that failed, or -1
    feature: Ints  # (n,) which of FEATURES has the largest |z|
    z: Floats  # (n,) that feature's; NaN where it is undefined

    @property
    def accepted(self) -> Bools:
        return self.stage < 0

    def counts(self) -> Ints:
        """How many were accepted, and how many each stage was the first to reject."""
        return np.bincount(self.stage + 1, minlength=len(STAGES) + 1)


@dataclass(frozen=True)
class Calibration:
    mean: Floats  # (12,)
    spread: Floats  # (12,) the standard deviations of the reference bodies
    floors: float  # multiplies FLOORS; 0 is the paper's rule
    limit: float  # on |z|

    @property
    def sigma(self) -> Floats:
        floors: Floats = np.maximum(self.floors * FLOORS, ROUNDING) * np.abs(self.mean)
        return np.maximum(self.spread, floors)

    @np.errstate(all="ignore")
    def judge(self, features: Floats) -> Verdicts:
        """Verdicts for features (n, 12). A feature that is not a number fails."""
        z = (features.T.astype(np.float32) - self.mean[:, None].astype("f4")) / self.sigma[:, None].astype("f4")
        size = np.abs(z)
        stage = np.full(len(features), -1, np.int8)
        for index in reversed(range(len(STAGES))):
            stage[~(size[index == STAGE_OF].max(0) <= self.limit)] = index
        worst = size.argmax(0)
        return Verdicts(stage, worst.astype(np.int8), z[worst, np.arange(len(features))])


def calibrate(features: Floats, floors: float, limit: float) -> Calibration:
    """From the reference bodies' features (n, 12)."""
    return Calibration(features.mean(0, dtype=np.float64), features.std(0, dtype=np.float64), floors, limit)
