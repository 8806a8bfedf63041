"""What poses do to the flesh, beyond skinning: a few directions in each region, and the turns that drive them."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints
from bodysmith.articulated.people import Unposed
from bodysmith.articulated.space import turns_to_cues
from bodysmith.body.skeleton import PARENTS, Joint

# Each part's region: the trunk, the legs, the head, the arms, the hands.
REGIONS = np.array([0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5, 4, 5, 6, 7, 6, 7])
FAINT = 1e-4  # metres, root mean square over the body: a direction that moves less is left out
RIDGE = 0.003  # on the cues' covariance, given many frames
PRIOR_FRAMES = 100  # with this many, the ridge is twice that


@dataclass(frozen=True)
class Flesh:
    directions: Floats  # (F, V, 3) scaled so that the training frames' numbers have unit spread
    regions: Ints  # (F,)
    slopes: Floats  # (216, F) from `turns_to_cues` to those numbers
    offsets: Floats  # (F,)


def fit_flesh(weights: Floats, found: Unposed, size: int) -> tuple[Flesh, Floats, Floats]:
    """At most `size` directions, from what changes between frames of one person; none if each has one frame.

    Also gives each frame's numbers (n, F) less what its pose explains, and the people (P, V, 3) less what theirs do.
    """
    shares = (weights @ (REGIONS[:, None] == np.unique(REGIONS))).T.astype(np.float32)
    regions, numbers = _leading_numbers(found.flesh, shares, size)
    directions = np.tensordot(numbers.T / len(numbers), found.flesh, 1) * shares[regions, :, None]

    cues, members = turns_to_cues(found.turns), found.owners == np.arange(len(found.people))[:, None]
    habits = members @ cues / members.sum(1, keepdims=True)
    changes, slopes = cues - habits[found.owners], np.zeros((cues.shape[1], len(regions)))
    for region in np.unique(regions):
        seen, own = np.flatnonzero(np.repeat(_drivers(region), 9)), np.flatnonzero(regions == region)
        gram = changes[:, seen].T @ changes[:, seen] + RIDGE * (len(cues) + PRIOR_FRAMES) * np.eye(len(seen))
        slopes[np.ix_(seen, own)] = np.linalg.solve(gram, changes[:, seen].T @ numbers[:, own])
    flesh = Flesh(directions, regions, slopes, -cues.mean(0) @ slopes)
    people = found.people - np.tensordot((habits @ slopes + flesh.offsets).astype(np.float32), directions, 1)
    return flesh, numbers - changes @ slopes, people


def _leading_numbers(flesh: Floats, shares: Floats, size: int) -> tuple[Ints, Floats]:
    """The regions (F,) of the strongest principal components, and the frames' unit scores (n, F) on them."""
    solutions = []
    for share in shares:
        inside = np.flatnonzero(share > 0.01)
        rows = (flesh[:, inside] * share[inside, None]).reshape(len(flesh), 3 * len(inside))
        solutions.append(np.linalg.eigh(rows @ rows.T / len(rows)))
    energies, vectors = (np.concatenate(each, axis=-1) for each in zip(*solutions, strict=True))
    kept = np.argsort(-energies)[: min(size, int((energies > FAINT**2 * shares.shape[1]).sum()))]
    return kept // len(flesh), vectors[:, kept] * len(flesh) ** 0.5


def _drivers(region: int) -> Bools:
    """Whether each joint's turn (24,) shapes a region: its own joints and the next, but never the root."""
    drives = np.equal(REGIONS, region) | np.equal(REGIONS[list(PARENTS)], region)
    drives[[Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]] |= region == REGIONS[Joint.SPINE3]
    drives[Joint.PELVIS] = False
    return np.asarray(drives)
