"""What poses do to the flesh, beyond skinning: a few directions in each region, and the turns that drive them."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.body.skeleton import PARENTS
from bodysmith.geometry.rotations import vectors_to_rotations

# Each part's region: the trunk, the legs, the head, the arms, the hands.
REGIONS = np.array([0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5, 4, 5, 6, 7, 6, 7])
FAINT = 1e-4  # metres, root mean square over the body: a direction that moves less is left out
RIDGE = 0.3  # frames' worth of belief that a turn does nothing


@dataclass(frozen=True)
class Flesh:
    directions: Floats  # (F, V, 3) scaled so that the training frames' numbers have unit spread
    regions: Ints  # (F,)
    slopes: Floats  # (216, F) from `turns_to_cues`
    offsets: Floats  # (F,)


def turns_to_cues(turns: Floats) -> Floats:
    """The entries (n, 216) of the rotations of turns (n, 24, 3)."""
    return vectors_to_rotations(turns).reshape(len(turns), 216)


def fit_flesh(weights: Floats, flesh: Floats, turns: Floats, owners: Ints, size: int) -> tuple[Flesh, Floats]:
    """At most `size` directions, from frames (n, V, 3) less their person's mean; and the frames' numbers (n, F)."""
    shares = (weights @ (REGIONS[:, None] == np.arange(REGIONS.max() + 1))).astype(np.float32)
    found = []
    for region, share in enumerate(shares.T):
        inside = np.flatnonzero(share > 0.01)
        rows = (flesh[:, inside] * share[inside, None]).reshape(len(flesh), -1)
        energies, vectors = np.linalg.eigh(rows @ rows.T / len(rows))
        found += [(energy, region, vector) for energy, vector in zip(energies[-size:], vectors.T[-size:], strict=True)]
    kept = [each for each in sorted(found, key=lambda each: -each[0])[:size] if each[0] > FAINT**2 * len(weights)]
    regions = np.array([region for _, region, _ in kept], np.int64)
    numbers = (
        np.sqrt(len(flesh), dtype="f4") * np.array([vector for *_, vector in kept], "f4").reshape(-1, len(flesh)).T
    )
    directions = np.tensordot(numbers.T / len(flesh), flesh, 1) * shares.T[regions, :, None]

    cues = turns_to_cues(turns)
    members = owners == np.arange(owners.max() + 1)[:, None]
    changes, slopes = cues - (members @ cues / members.sum(1, keepdims=True))[owners], np.zeros((216, len(kept)))
    for region in np.unique(regions):
        near = (REGIONS == region) | (REGIONS[list(PARENTS)] == region)
        near[[16, 17]] |= region == 0
        near[0] = False  # the root turns the whole body
        seen, own = np.flatnonzero(np.repeat(near, 9)), np.flatnonzero(regions == region)
        gram = changes[:, seen].T @ changes[:, seen] + RIDGE * (1 + len(cues) / 100) * np.eye(len(seen))
        slopes[np.ix_(seen, own)] = np.linalg.solve(gram, changes[:, seen].T @ numbers[:, own])
    return Flesh(directions, regions, slopes, -cues.mean(0) @ slopes), numbers - changes @ slopes
