"""Reference calibration and the screening rule."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints, Strings
from bodysmith.verifier.features import FEATURES, OWN_STAGE, STAGES

FLOORS = np.array([feature.floor for feature in FEATURES])
STAGE_STARTS = [[feature.stage for feature in FEATURES].index(stage) for stage in STAGES]
ROUNDING = 1e-5  # the least sigma even under the paper's rule, since symmetric bodies have none


@dataclass(frozen=True)
class Verdicts:
    stage: Ints  # (n,) the first of `stages` that failed, or -1
    feature: Ints  # (n,) which of `features` has the largest |z|
    z: Floats  # (n,) that feature's; NaN where it is undefined
    stages: tuple[str, ...]
    features: tuple[str, ...]

    @property
    def accepted(self) -> Bools:
        return self.stage < 0

    def counts(self) -> Ints:
        """How many were accepted, and how many each stage was the first to reject."""
        return np.bincount(self.stage + 1, minlength=len(self.stages) + 1)


@dataclass(frozen=True)
class Calibration:
    mean: Floats  # (k,) of the 12 FEATURES, then of the user's own
    spread: Floats  # (k,) the standard deviations of the reference bodies; for the user's, at least their floors
    floors: float  # multiplies FLOORS; 0 is the paper's rule
    limit: float  # on |z|
    own: Strings  # (k - 12,) the names of the user's features

    @property
    def stages(self) -> tuple[str, ...]:
        return (*STAGES, OWN_STAGE) if len(self.own) else STAGES

    @property
    def names(self) -> tuple[str, ...]:
        return (*(feature.name for feature in FEATURES), *self.own.tolist())

    @property
    def sigma(self) -> Floats:
        shares = np.maximum(np.pad(self.floors * FLOORS, (0, len(self.own))), ROUNDING)
        return np.asarray(np.maximum(self.spread, np.maximum(shares * np.abs(self.mean), 1e-30)))

    @np.errstate(all="ignore")
    def judge(self, features: Floats) -> Verdicts:
        """Verdicts for features (n, k). A feature that is not a number fails."""
        z = (features.T.astype(np.float32) - self.mean[:, None].astype("f4")) / self.sigma[:, None].astype("f4")
        size = np.abs(z)
        stage = np.full(len(features), -1, np.int8)
        for index, sizes in reversed(list(enumerate(np.split(size, [*STAGE_STARTS[1:], len(FEATURES)])))):
            stage[~(sizes.max(0, initial=0) <= self.limit)] = index
        worst = size.argmax(0)
        return Verdicts(stage, worst.astype(np.int16), z[worst, np.arange(len(features))], self.stages, self.names)


def calibrate(features: Floats, floors: float, limit: float, own: Mapping[str, float] | None = None) -> Calibration:
    """From the reference bodies' features (n, k), less any that are no number. `own` has the user's floors by name."""
    own, finite = own or {}, np.ma.masked_invalid(features.astype(np.float64))
    mean, spread = finite.mean(0).filled(np.nan), finite.std(0).filled(np.nan)
    least = np.abs(mean) * np.pad(list(own.values()), (len(FEATURES), 0))
    return Calibration(mean, np.maximum(spread, least), floors, limit, np.array(list(own), str))
