"""k-mode clustering of a distance matrix (after Deng and others, 2022)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints
from bodysmith.errors import InputError

Strips = Callable[[], Iterator[Floats]]
SAMPLE = 6_000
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


def find_modes(distances: Floats | Strips, count: int = 0) -> Modes:
    """The modes of a distance matrix (n, n), given whole or as a function that yields its rows in strips.

    The radius is chosen on at most SAMPLE bodies; then all are clustered, holding a bit for each pair.
    """
    strips = distances if callable(distances) else lambda: iter([distances])
    rows, top = [], 0
    for strip in strips():
        stride = -(-strip.shape[1] // SAMPLE)
        rows.append(strip[-top % stride :: stride, ::stride].copy())
        top += len(strip)
    radius = _choose_radius(np.concatenate(rows), count)
    return cluster(np.concatenate([_near(strip, radius) for strip in strips()]), radius, count)


def _choose_radius(distances: Floats, count: int) -> float:
    """Of the radii that leave few outliers, the one with most modes, and then the one whose modes lie furthest apart.

    Given a `count`, the radius at which that many modes leave the fewest outliers.
    """
    n = len(distances)
    some = distances[:: -(-n // 1000)]
    radii = np.unique([*np.quantile(some, QUANTILES), distances.max()])
    trials = [cluster(_near(distances, radius), float(radius), count) for radius in radii]
    if not count:
        usable = [modes for modes in trials if modes.outliers <= MOST_OUTLIERS]
        return max(usable, key=lambda modes: (len(modes.centres), _separation(distances, modes))).radius
    most = max(len(modes.centres) for modes in trials)
    if most < count:
        raise InputError(f"{count} modes were asked for, and these {n} bodies have at most {most}")
    return min((modes for modes in trials if len(modes.centres) == count), key=lambda modes: modes.outliers).radius


def cluster(near: Ints, radius: float, count: int) -> Modes:
    """The body with most neighbours is a mode; its neighbourhood is removed, and so on, up to `count` if not 0.

    `near` has a row of bits for each body. One that has lost most of its neighbours lies on an earlier mode's
    flank, and is no mode itself.
    """
    n = len(near)
    share = min(SMALLEST_SHARE, 0.5 / max(count, 1))
    smallest = min(n, max(2 if count else SMALLEST_COUNT, int(np.ceil(share * n))))
    at_first = np.bitwise_count(near).sum(1, dtype=np.int64)
    labels = np.full(n, -1)
    centres: list[int] = []
    while len(centres) < (count or n):
        neighbours = np.bitwise_count(near & _pack(labels < 0)).sum(1, dtype=np.int64)
        support = np.where((labels < 0) & (2 * neighbours >= at_first), neighbours, 0)
        centre = int(support.argmax())
        if support[centre] < smallest:
            break
        labels[(np.unpackbits(near[centre].view(np.uint8), count=n) > 0) & (labels < 0)] = len(centres)
        centres.append(centre)
    return Modes(labels, np.array(centres, np.int64), radius)


def _near(distances: Floats, radius: float) -> Ints:
    return _pack(distances <= np.asarray(radius, distances.dtype))


def _pack(flags: Bools) -> Ints:
    packed = np.packbits(flags, axis=-1)
    return np.pad(packed, [(0, 0)] * (flags.ndim - 1) + [(0, -packed.shape[-1] % 8)]).view(np.uint64)


def _separation(distances: Floats, modes: Modes) -> float:
    between = distances[np.ix_(modes.centres, modes.centres)]
    return float(between[np.triu_indices(len(between), 1)].min(initial=np.inf))
