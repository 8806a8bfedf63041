"""Articulated closest-point iterations between the open body and a surface, both as sampled points."""

from dataclasses import dataclass, replace

import numba
import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.body.articulation import Pose, Posed, Puppet, apply
from bodysmith.body.patches import AREA

NORMAL_LENGTH = 0.04  # Normals a radian apart count like points this far apart.


@dataclass(frozen=True)
class Samples:
    """What is compared at each of N points of a surface."""

    points: Floats  # (N, 3)
    normals: Floats  # (N, 3)
    areas: Floats  # (N,)
    limbs: Floats  # (N, 5) see Limbs.memberships; all zero where the limbs are not known

    def features(self, limb_length: float) -> Floats:
        """Rows (N, 11) that are near when their points should be paired."""
        return np.hstack([self.points, NORMAL_LENGTH * self.normals, limb_length * self.limbs], dtype=np.float32)


@dataclass(frozen=True)
class Schedule:
    """How one stage of iterations weighs things. Lengths are an adult's metres."""

    steps: int
    noise: float  # a root mean square gap this large costs as much as one standard deviation of a prior
    reach: float  # a pair this far apart has half the weight
    sliding: float  # the weight of a gap along the surface, against one across it
    limb_length: float  # lying on different limbs counts like being this far apart
    rigidity: float = 1.0


@dataclass(frozen=True)
class Match:
    """The body after some iterations."""

    posed: Posed
    misfits: Floats  # (N,) each body point's share of the mean squared distance, normals included

    @property
    def misfit(self) -> float:
        return float(np.sqrt(self.misfits.sum()))


def iterate(puppet: Puppet, body: Samples, pose: Pose, surface: Samples, schedule: Schedule) -> Match:
    """Moves the puppet from `pose` onto a surface, pairing each point of either with one of the other.

    `body` describes the puppet's points at rest.
    """
    posed, points, count = puppet.posed(pose), surface.points, len(body.points)
    limb_length = schedule.limb_length * surface.limbs.any()
    theirs = np.ascontiguousarray(surface.features(limb_length).T)
    areas = np.concatenate([body.areas, surface.areas]) / (2 * AREA)
    for step in range(schedule.steps + 1):
        normals = apply(posed.blended, body.normals)
        ours = replace(body, points=posed.points, normals=normals).features(limb_length)
        forward, backward = _pair(ours, theirs)
        own, other = np.r_[:count, backward], np.r_[forward, : len(points)]
        gaps, normals = points[other] - posed.points[own], normals[own]
        across = (normals + surface.normals[other]) / 2
        depths, lengths = _dot(gaps, across), _dot(gaps, gaps)
        if step == schedule.steps:
            break
        weights = areas / schedule.noise**2 / (1 + lengths / schedule.reach**2)
        # A sample's nearest lies up to a spacing to one side, but a gap far beyond that is real.
        sliding = schedule.sliding + lengths / (lengths + 0.08**2)
        planes = across[:, :, None] * across[:, None] + sliding[:, None, None] * np.eye(3)
        stiffness = _gather(own, weights[:, None] * planes.reshape(-1, 9), count).reshape(-1, 3, 3)
        pull = _gather(own, weights[:, None] * apply(planes, gaps), count)
        posed = posed.step(stiffness, pull, schedule.rigidity)
    bends = normals - surface.normals[other]
    squares = depths**2 + lengths**2 / (lengths + 0.08**2) + (NORMAL_LENGTH / 2) ** 2 * _dot(bends, bends)
    return Match(posed, _gather(own, (areas * squares / (1 + squares / 0.1**2))[:, None], count)[:, 0])


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("na,na->n", left, right))


def _gather(rows: Ints, values: Floats, count: int) -> Floats:
    return np.column_stack([np.bincount(rows, column, count) for column in values.T])


@numba.njit(cache=True, fastmath=True)
def _pair(rows: Floats, columns: Floats) -> tuple[Ints, Ints]:
    """Each row's (N, 11) nearest column (11, M), and each column's nearest row. Faster than a tree here."""
    count = columns.shape[1]
    forward, backward = np.empty(len(rows), np.int32), np.zeros(count, np.int32)
    least, squares = np.full(count, 1e30, np.float32), np.empty(count, np.float32)
    bits = squares.view(np.int32)  # ordered as the squares are, and the minimum of integers vectorises
    for row in range(len(rows)):
        squares[:] = 0
        for axis in range(len(columns)):
            value, line = rows[row, axis], columns[axis]
            for column in range(count):
                squares[column] += (line[column] - value) * (line[column] - value)
        best = np.int64(1) << 62
        for column in range(count):
            best = min(best, np.int64(bits[column]) << 24 | column)
        forward[row] = best & 0xFFFFFF
        for column in range(count):
            backward[column] = row if squares[column] < least[column] else backward[column]
            least[column] = min(least[column], squares[column])
    return forward, backward
