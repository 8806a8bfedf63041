"""Units from size: the root of a body's surface area, which is about 1.35 m in an adult in any pose."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints
from bodysmith.datasets.reading import UNITS, metres_in
from bodysmith.errors import InputError

METRES = np.array(list(UNITS.values()))
HUMAN = (0.65, 1.8)  # from a child of one to the largest adult
ADULT = (1.1, 1.8)
CONCEIVABLE = (0.2, 3.0)  # when the user or the other bodies give the units


def find_units(sizes: Floats, given: str | None, source: Callable[[int], str]) -> Floats:
    """The metres in one unit of each file, from the sizes (n,) of their bodies. Files may differ."""
    if given:
        scales = np.full(len(sizes), metres_in(given))
        check_sizes(sizes * scales, f"in --units {given}", source)
        return scales
    fits = _within(sizes[:, None] * METRES, HUMAN)
    if fits.any():  # a body of a rare size follows the others
        common = fits.sum(0).argmax()
        fits[:, common] |= ~fits.any(1) & _within(sizes * METRES[common], CONCEIVABLE)
    if len(rows := np.flatnonzero(~fits.any(1))):
        raise InputError(
            f"{source(rows[0])}: is not the size of a human body in m, cm, mm or inches "
            f"(its area is {sizes[rows[0]] ** 2:.3g}); if it is one, give --units"
        )
    if fits.all(0).any():
        fits = fits & fits.all(0)
    scales = METRES.take(fits.argmax(1))
    doubtful = fits.sum(1) > 1
    if {UNITS["cm"], UNITS["in"]} <= set(scales):  # more likely an infant among children than a mixture
        doubtful |= (scales == UNITS["in"]) & ~_within(sizes * scales, ADULT).all()
    if len(rows := np.flatnonzero(doubtful)):
        raise InputError(
            f"{source(rows[0])}: could be a small child in centimetres or a larger person in inches; "
            "give --units cm or --units in"
        )
    return np.asarray(scales)


def match_units(sizes: Floats, given: str | None, usual_size: float) -> Floats:
    """The same for candidates, which may be any size: a file follows the rest unless it is plainly apart."""
    if given:
        return np.full(len(sizes), metres_in(given))
    misses = np.abs(np.log(np.maximum(sizes, 1e-30)[:, None] * METRES / usual_size))
    common = np.bincount(misses.argmin(1)).argmax()
    return np.asarray(np.where(misses.min(1) < np.log(1.3), METRES[misses.argmin(1)], METRES[common]))


def check_sizes(sizes: Floats, how: str, source: Callable[[int], str]) -> None:
    if len(rows := np.flatnonzero(~_within(sizes, CONCEIVABLE))):
        raise InputError(
            f"{source(rows[0])}: is not the size of a human body {how} "
            f"(its area would be {sizes[rows[0]] ** 2:.3g} square metres)"
        )


def describe_units(scales: Floats) -> str:
    """Such as "mm", or "m (60) and mm (10)"."""
    names = {metres: name for name, metres in UNITS.items()}
    counts = Counter(names.get(scale, f"{scale:g} m") for scale in scales.tolist()).most_common()
    return counts[0][0] if len(counts) == 1 else " and ".join(f"{name} ({count:,})" for name, count in counts)


def group_medians(values: Floats, groups: Ints) -> Floats:
    """Each value replaced by the lower median of its group. Groups are numbered from zero, without gaps."""
    counts = np.bincount(groups)
    middles = np.cumsum(counts) - counts + (counts - 1) // 2
    return np.asarray(values[np.lexsort((values, groups))][middles][groups])


def _within(sizes: Floats, bounds: tuple[float, float]) -> Bools:
    return (sizes >= bounds[0]) & (sizes <= bounds[1])
