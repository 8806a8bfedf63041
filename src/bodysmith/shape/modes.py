"""k-mode clustering of a distance matrix (after Deng and others, 2022)."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError

SMALLEST_SHARE = 0.03  # of the bodies; a smaller cluster is outliers
SMALLEST_COUNT = 4
MOST_OUTLIERS = 0.2
QUANTILES = np.geomspace(0.01, 1, 32)  # of the distances: the radii tried


@dataclass(frozen=True)
class Modes:
    labels: Ints  # (n,) each body's mode, largest first; -1 for an outlier
    centres: Ints  # (k,) the body at each mode
    radius: float

    @property
    def outliers(self) -> float:
        return float(np.mean(self.labels < 0))


def find_modes(distances: Floats, count: int = 0) -> Modes:
    """Chooses the radius for distances (n, n).

    Of the radii that leave few outliers it takes the one with the most modes, and among those the one whose
    modes lie furthest apart. Given a `count`, it takes the radius at which that many leave fewest outliers.
    """
    n = len(distances)
    share = min(SMALLEST_SHARE, 0.5 / max(count, 1))
    smallest = min(n, max(2 if count else SMALLEST_COUNT, int(np.ceil(share * n))))
    some = distances[:: -(-n // 1000)]
    radii = np.unique([*np.quantile(some, QUANTILES), distances.max()])
    trials = [cluster(distances, float(radius), smallest, count or n) for radius in radii]
    if not count:
        usable = [modes for modes in trials if modes.outliers <= MOST_OUTLIERS]
        return max(usable, key=lambda modes: (len(modes.centres), _separation(distances, modes)))
    most = max(len(modes.centres) for modes in trials)
    if most < count:
        raise InputError(f"{count} modes were asked for, and these {n} bodies have at most {most}")
    return min((modes for modes in trials if len(modes.centres) == count), key=lambda modes: modes.outliers)


def cluster(distances: Floats, radius: float, smallest: int, most: int) -> Modes:
    """The body with most neighbours within `radius` is a mode; its neighbourhood is removed, and so on.

    A body that has lost most of its neighbours lies on an earlier mode's flank, and is no mode itself.
    """
    near = distances <= radius
    at_first = np.count_nonzero(near, axis=0)
    neighbours = at_first.copy()
    labels = np.full(len(near), -1)
    centres: list[int] = []
    while len(centres) < most:
        support = np.where((labels < 0) & (2 * neighbours >= at_first), neighbours, 0)
        centre = int(support.argmax())
        if support[centre] < smallest:
            break
        members = near[centre] & (labels < 0)
        labels[members] = len(centres)
        centres.append(centre)
        neighbours -= np.count_nonzero(near[members], axis=0)
    return Modes(labels, np.array(centres, np.int64), radius)


def _separation(distances: Floats, modes: Modes) -> float:
    between = distances[np.ix_(modes.centres, modes.centres)]
    return float(between[np.triu_indices(len(between), 1)].min(initial=np.inf))
