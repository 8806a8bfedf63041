"""Which measurements a model can give, alone and together.

The logarithms of its bodies' measurements are taken to be Gaussian. A request is supported if it reaches into the
ellipsoid of the measurements that it names. Each ellipsoid is large enough to hold every training body.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bodysmith.anthropometry.measurements import MEASUREMENTS
from bodysmith.arrays import Bools, Floats, Ints
from bodysmith.errors import InputError
from bodysmith.tailoring.sizes import Size, unit_size, word

REACH = 1.5  # an ellipsoid of k measurements has a radius of this plus the root of k, in standard deviations
ROOM = 1.05  # round the training bodies
SWEEPS = 30  # of the sampler
INCH = 2.54


@dataclass(frozen=True)
class Ellipsoid:
    """Of k measurements. Points are logarithms, less their mean."""

    precision: Floats  # (k, k)
    radius: float

    def nearest(self, lows: Floats, highs: Floats) -> Floats:
        """The likeliest points (..., k) of boxes (..., k), by coordinate descent."""
        points = np.clip(0.0, lows, highs)
        for _ in range(500):
            before = points.copy()
            for axis, row in enumerate(self.precision):
                points[..., axis] = (points[..., axis] - points @ row / row[axis]).clip(
                    lows[..., axis], highs[..., axis]
                )
            if np.abs(points - before).max() < 1e-6:
                break
        return np.asarray(points)

    def meets(self, lows: Floats, highs: Floats) -> Bools:
        return np.asarray(self.squares(self.nearest(lows, highs)) <= self.radius**2)

    def squares(self, points: Floats) -> Floats:
        return np.asarray(np.vecdot(points @ self.precision, points))


@dataclass(frozen=True)
class Support:
    usual: Floats  # (14,) the MEASUREMENTS of the model's mean body
    covariance: Floats  # (14, 14) of their logarithms
    seen: Floats  # (n, 14) those of the training bodies

    def spans(self) -> Floats:
        """The least and the most (2, 14) of each measurement alone."""
        reach = (REACH + 1) * np.sqrt(np.diag(self.covariance))
        seen = ROOM * np.log(self.seen / self.usual)
        logs = np.array([np.minimum(-reach, seen.min(0, initial=0)), np.maximum(reach, seen.max(0, initial=0))])
        steps = np.array([unit_size(name, "") / 10 for name in MEASUREMENTS])  # rounded outwards, as they are printed
        least, most = self.usual * np.exp(logs) / steps
        return np.array([np.floor(least) * steps, np.ceil(most) * steps])

    def check(self, size: Size) -> list[str]:
        """Refuses a size that the model cannot make. Gives notes on ranges of which it can make only a part."""
        notes = []
        for column, (low, high), span in zip(size.columns, size.bounds.T, self.spans().T[size.columns], strict=True):
            name, (least, most) = MEASUREMENTS[column], span * [1 - 1e-9, 1 + 1e-9]
            asked, supported = word(name, (low, high)), word(name, span)
            if high < least or low > most:
                hint = "; for inches, write `in` after the number" * bool(low * INCH <= most and high * INCH >= least)
                raise InputError(f"{size.source}: asks for {asked}, and this model supports {supported}{hint}")
            if 0 < low < least or most < high < np.inf:
                notes.append(f"{size.source}: asks for {asked}, and gets only what is within {supported}")
        places = range(len(size.columns))
        for some in dict.fromkeys([*combinations(places, 2), tuple(places)]):
            if len(some) > 1 and not self._ellipsoid(size.columns[list(some)]).meets(*self._box(size)[:, some]):
                raise InputError(f"{size.source}: {self._explain(size, some)}")
        return notes

    def targets(self, size: Size, count: int, rng: np.random.Generator) -> Floats:
        """Measurements (count, k) for a size's bodies: spread evenly over closed ranges, and as the model's own
        bodies are over open ones. Metropolis within Gibbs.
        """
        (lows, highs), whole = self._box(size), self._ellipsoid(size.columns)
        closed = np.flatnonzero((size.bounds[0] > 0) & (size.bounds[1] < np.inf))
        energy = whole.precision.copy()
        energy[np.ix_(closed, closed)] -= self._ellipsoid(size.columns[closed]).precision
        points = np.tile(whole.nearest(lows, highs), (count, 1))
        for axis in np.tile(np.flatnonzero(lows < highs), SWEEPS):
            row, moved = whole.precision[axis], points.copy()
            moved[:, axis] -= points @ row / row[axis]
            half = np.sqrt((whole.radius**2 - whole.squares(moved)).clip(0) / row[axis])
            moved[:, axis] = rng.uniform(*(moved[:, axis] + np.array([-half, half])).clip(lows[axis], highs[axis]))
            taken = np.vecdot((moved - points) @ energy, moved + points) / 2 < rng.exponential(size=count)
            points[taken] = moved[taken]
        return np.asarray(self.usual[size.columns] * np.exp(points))

    def extremity(self, size: Size, targets: Floats) -> Floats:
        """From 0 for targets (n, k) that are no further out than a typical body's, to 1 at the usual radius."""
        distances = np.sqrt(self._ellipsoid(size.columns).squares(np.log(targets / self.usual[size.columns])))
        return np.asarray(np.clip((distances - np.sqrt(len(size.columns))) / REACH, 0, 1))

    def _ellipsoid(self, columns: Ints) -> Ellipsoid:
        precision = np.linalg.inv(self.covariance[np.ix_(columns, columns)])
        if len(columns) == 1:
            return Ellipsoid(precision, 1e3)  # `spans` bounds it
        furthest = Ellipsoid(precision, 0).squares(np.log(self.seen / self.usual)[:, columns]).max(initial=0)
        return Ellipsoid(precision, max(REACH + np.sqrt(len(columns)), ROOM * np.sqrt(furthest)))

    def _box(self, size: Size) -> Floats:
        return np.asarray(np.log(size.bounds.clip(*self.spans()[:, size.columns]) / self.usual[size.columns]))

    def _explain(self, size: Size, some: Sequence[int]) -> str:
        """The range of one measurement that would go with the others."""
        columns, box = size.columns[list(some)], self._box(size)[:, some]
        asked = [word(MEASUREMENTS[column], size.ranges[MEASUREMENTS[column]]) for column in columns]
        for place, column in enumerate(columns):
            name, step = MEASUREMENTS[column], unit_size(MEASUREMENTS[column], "") / 2
            least, most = self.spans()[:, column]
            values = step * np.arange(np.ceil(least / step), most / step)
            boxes = np.repeat(box[:, None], len(values), 1)
            boxes[:, :, place] = np.log(values / self.usual[column])
            if len(fitting := values[self._ellipsoid(columns).meets(*boxes)]):
                others, supported = ", ".join(asked[:place] + asked[place + 1 :]), fitting[[0, -1]]
                return f"asks for {asked[place]}, and with {others} this model supports {word(name, supported)}"
        alone = ", ".join(word(MEASUREMENTS[column], self.spans()[:, column]) for column in columns)
        return f"no body of this model has {', '.join(asked)} all at once; one at a time, it supports {alone}"
