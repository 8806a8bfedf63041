"""Takes the training bodies apart: who each person is, how each frame is posed, and what the pose does to the flesh."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints, Strings
from bodysmith.articulated.figure import Figure, unpose
from bodysmith.articulated.markers import PoseFinder
from bodysmith.body.rig import Rig
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.rotations import vectors_to_rotations

FIRST_LOOK = 3  # frames of a person from which the shape is first found
STEPS = 3


@dataclass(frozen=True)
class Unposed:
    """n frames of P people."""

    people: Floats  # (P, V, 3) each one's mean surface at rest
    owners: Ints  # (n,)
    takes: Strings  # (n,)
    turns: Floats  # (n, 24, 3) rotation vectors, each relative to its parent
    flesh: Floats  # (n, V, 3) each frame at rest, less its person's mean


def unpose_people(bodies: Bodies, rig: Rig, prior: Floats) -> Unposed:
    """`prior` (S, V, 3) says how shapes differ, so that a round back is not mistaken for a bow."""
    owners = np.unique(bodies.people, return_inverse=True)[1]
    anyone = Figure(rig, rig.rest, prior, len(prior))
    finder = PoseFinder(anyone)
    people, turns = [], np.empty((len(bodies), 24, 3))
    flesh = np.empty((len(bodies), bodies.vertex_count, 3), np.float32)
    for person in range(owners.max() + 1):
        rows = np.flatnonzero(owners == person)
        seen = [_unpose(anyone, finder, frame, STEPS + 1) for frame in bodies.select(rows).spread(FIRST_LOOK).load()]
        if len(rows) > 1:
            own = Figure(rig, np.mean([rest for _, rest in seen], 0), prior[:0], 0)
            own_finder = PoseFinder(own)
            seen = [_unpose(own, own_finder, frame, STEPS - 1) for frame in bodies.read(rows)]
        turns[rows], flesh[rows] = zip(*seen, strict=True)
        people.append(flesh[rows].mean(0))
        flesh[rows] -= people[-1]
    return Unposed(np.array(people), owners, bodies.takes, turns, flesh)


def _unpose(figure: Figure, finder: PoseFinder, frame: Floats, steps: int) -> tuple[Floats, Floats]:
    """A frame's turns (24, 3), and its surface (V, 3) at rest."""
    pose = finder.find(frame, steps)
    guess, joints = figure.rest(pose.shape[None])[0], figure.joints(pose.shape[None])[0]
    return pose.turns, unpose(figure.rig, guess, joints, vectors_to_rotations(pose.turns), frame)
