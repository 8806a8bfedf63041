"""Brings drawn people to given measurements, in a given pose, and changes as little else about them as it can.

Shapes are unit normal and measurements nearly linear in them. So the shortest step onto the measurements gives a
sample of the people who have them (Matheron's rule), and a few more steps along the same directions make it exact.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from bodysmith.anthropometry.measurements import MEASUREMENTS, Tape
from bodysmith.arrays import Bools, Floats
from bodysmith.geometry.space import Space
from bodysmith.tailoring.sizes import Size, unit_size
from bodysmith.tailoring.support import Support

PROBE = 0.5  # standard deviations along each direction, for the slopes
STEPS = 8
SINGLE = 0.1  # centimetres or litres: how near a single value is met
EDGE = 0.01  # the same: how far inside its range a body stays, so that it is still there when exported and printed
CALMING = 0.5  # at the edge of what is supported, the rest varies this much less: two extremes make a caricature
AIM = 0.15  # of a range's width: how near a body comes to its own target in the range


@runtime_checkable
class Poseable(Space, Protocol):
    """A space whose codes keep who a body is apart from how it stands."""

    @property
    def shape(self) -> slice:
        """The numbers that say who it is. They are unit normal."""

    def posed(self, codes: Floats, pose: str | Floats) -> Floats:
        """The same people in a pose that is named, or that a mesh (V, 3) is in."""


@dataclass(frozen=True)
class Fitted:
    codes: Floats  # (n, d)
    vertices: Floats  # (n, V, 3)
    measurements: Floats  # (n, 14) of those vertices
    inside: Bools  # (n,) whether they are within every range


@dataclass(frozen=True)
class Tailor:
    space: Poseable
    pose: str | Floats
    tape: Tape
    seen: Floats  # (n, 14) the training bodies' measurements

    @cached_property
    def support(self) -> Support:
        usual, slopes = self._linear
        return Support(usual, (slopes / usual).T @ (slopes / usual) + 1e-6 * np.eye(len(usual)), self.seen)

    def stand(self, codes: Floats) -> Floats:
        """The people of codes (n, d), in the pose."""
        posed = np.tile(self._mean, (len(codes), 1))
        posed[:, self.space.shape] = codes[:, self.space.shape]
        return posed

    def cut(self, codes: Floats, size: Size, rng: np.random.Generator) -> Floats:
        """Gives each of `stand`'s codes a target within the size, and meets it to first order."""
        targets, cut = self.support.targets(size, len(codes), rng), codes.copy()
        cut[:, self.space.shape] *= 1 - CALMING * self.support.extremity(size, targets)[:, None]
        cut[:, self.space.shape] += (targets - self._predict(cut, size)) @ self._steps(size)
        return cut

    def fit(self, codes: Floats, size: Size) -> Fitted:
        """Takes `cut`'s codes the rest of the way, by Broyden's method on the meshes themselves."""
        units = np.array([unit_size(MEASUREMENTS[column], "") for column in size.columns])
        lows, highs = size.bounds
        widening = np.maximum(SINGLE * units - (highs - lows) / 2, 0) * (highs - lows < SINGLE * units)
        lows, highs = lows - widening + EDGE * units, highs + widening - EDGE * units
        widths = np.minimum(highs - lows, self.support.usual[size.columns] / 10)
        targets = self._predict(codes, size).clip(lows + widths / 50, highs - widths / 50)

        codes, steps, rows = codes.copy(), self._steps(size), np.arange(len(codes))
        vertices = self.space.decode(codes)
        measurements = self.tape.measure(vertices)
        inverses = np.tile(np.eye(len(units)), (len(codes), 1, 1))
        for step in range(STEPS + 1):
            found = measurements[:, size.columns]
            inside, misses = ((found >= lows) & (found <= highs)).all(1), targets - found
            near = inside & (np.abs(misses) <= np.maximum(AIM * widths, SINGLE * units)).all(1)
            rows = np.flatnonzero(~near & (np.abs(misses) < targets).all(1))
            if step == STEPS or not len(rows):
                break
            moves = np.matvec(inverses[rows], misses[rows])
            codes[rows, self.space.shape] += moves @ steps
            vertices[rows] = self.space.decode(codes[rows])
            measurements[rows] = self.tape.measure(vertices[rows])
            inverses[rows] = _broyden(inverses[rows], moves, measurements[rows][:, size.columns] - found[rows])
        return Fitted(codes, vertices, measurements, inside)

    def _predict(self, codes: Floats, size: Size) -> Floats:
        usual, slopes = self._linear
        return np.asarray((usual + codes[:, self.space.shape] @ slopes)[:, size.columns])

    def _steps(self, size: Size) -> Floats:
        """The shortest changes of shape (k, S) that each raise one of the size's measurements by one."""
        return np.linalg.pinv(self._linear[1][:, size.columns])

    @cached_property
    def _mean(self) -> Floats:
        return np.asarray(self.space.posed(np.zeros((1, self.space.dimension), np.float32), self.pose)[0])

    @cached_property
    def _linear(self) -> tuple[Floats, Floats]:
        """The mean body's measurements (14,), and their slopes (S, 14)."""
        probes = self._mean + PROBE * np.eye(self.space.dimension, dtype=np.float32)[self.space.shape]
        usual, *probed = self.tape.measure(self.space.decode(np.vstack([self._mean, probes])))
        return usual, (np.array(probed) - usual) / PROBE


def _broyden(inverses: Floats, moves: Floats, changes: Floats) -> Floats:
    """Inverse Jacobians (n, k, k), corrected so that they take the `changes` (n, k) to the `moves` that made them."""
    slips = (moves - np.matvec(inverses, changes)) / (np.vecdot(changes, changes)[:, None] + 1e-30)
    return np.asarray(inverses + slips[:, :, None] * changes[:, None])
