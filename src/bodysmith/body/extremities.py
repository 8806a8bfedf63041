"""The head, hands and feet of a surface, found from distances over it, which posing hardly changes."""

from dataclasses import dataclass
from itertools import permutations

import numba
import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.body.patches import Patches

# Tips come in this order: head, left hand, right hand, left foot, right foot.
SIDE_SWAPS = ([0, 1, 2, 3, 4], [0, 2, 1, 3, 4], [0, 1, 2, 4, 3], [0, 2, 1, 4, 3])
LIMB_LENGTHS = np.array([0.30, 0.58, 0.58, 0.80, 0.80])  # from each tip, how far it is a tube
RING_WIDTH = 0.05
PROMINENCE = 0.06


@dataclass(frozen=True)
class Limbs:
    """Where each patch lies between the five tips."""

    distances: Floats  # (5, N) from each tip, scaled so that the tips are as far apart as the open body's

    def rings(self, areas: Floats) -> Floats:
        """Weights (K, N) that average slices of the limbs and trunk. Slice k is the same on any body."""
        bands = [
            (self.distances[tip] - level) / RING_WIDTH
            for tip, length in enumerate(LIMB_LENGTHS)
            for level in np.arange(RING_WIDTH / 2, length, RING_WIDTH)
        ]
        on_limb = (self.distances[1:] < 1.1 * LIMB_LENGTHS[1:, None]).any(0)
        height = self.distances[0] / (self.distances[0] + self.distances[3:].min(0))
        bands += [(height - level) / 0.03 + 100 * on_limb for level in np.arange(0.24, 0.48, 0.03)]
        weights = areas / (1 + 4 * np.square(bands)) ** 6
        return np.asarray(weights / weights.sum(1, keepdims=True))

    def memberships(self) -> Floats:
        """(N, 5): one at a limb's tip, falling to zero where it joins the trunk."""
        return np.asarray(np.maximum(1 - self.distances.T / (1.2 * LIMB_LENGTHS), 0))


def find_tips(patches: Patches, limit: int = 7) -> Ints:
    """The patches that stick out most, as peaks of the mean distance to the rest; most prominent first."""
    sources, areas = patches.thin(0.25)
    remoteness = areas @ patches.geodesics(sources) / areas.sum()
    graph = patches.graph
    prominence = find_prominence(graph.indptr, graph.indices, remoteness, np.argsort(-remoteness))
    peaks = np.argsort(-prominence)[:limit]
    return peaks[prominence[peaks] > PROMINENCE]


def label_limbs(patches: Patches, known: Patches, known_tips: Ints) -> list[Limbs]:
    """The labelling most like that of a `known` body, four ways: distances cannot tell left from right.

    A surface with fewer than five tips has none.
    """
    tips = find_tips(patches)
    if len(tips) < 5:
        return []
    distances, wanted = patches.geodesics(tips), known.geodesics(known_tips)
    orders = np.array(list(permutations(range(len(tips)), 5)))
    spans, wanted_spans = distances[:, tips][orders[:, :, None], orders[:, None]], wanted[:, known_tips]
    scales = wanted_spans.sum() / spans.sum((1, 2))
    bulk_gaps = _bulk(distances, patches.areas)[orders] - _bulk(wanted, known.areas)
    costs = np.square(spans * scales[:, None, None] - wanted_spans).mean((1, 2))
    best = np.argmin(costs + 0.1 * np.square(bulk_gaps).mean((1, 2)))
    return [Limbs(scales[best] * distances[orders[best][swap]]) for swap in SIDE_SWAPS]


def _bulk(distances: Floats, areas: Floats) -> Floats:
    """The log of the area within a few distances of each tip: a head is bulky, and an arm slim."""
    return np.asarray(np.log((distances[:, None] < np.array([0.2, 0.35, 0.5, 0.7])[:, None]) @ areas))


@numba.njit(cache=True)
def find_prominence(starts: Ints, ends: Ints, heights: Floats, descending: Ints) -> Floats:
    """How far one must descend from each vertex to reach a higher one."""
    summits = np.full(len(heights), -1)
    prominence = np.zeros(len(heights))
    prominence[descending[0]] = np.inf
    for vertex in descending:
        summits[vertex] = own = vertex
        for other in ends[starts[vertex] : starts[vertex + 1]]:
            summit = summits[other]
            while summit >= 0 and summits[summit] != summit:
                summit = summits[summit]
            if summit >= 0 and summit != own:
                lower, own = (own, summit) if heights[own] <= heights[summit] else (summit, own)
                summits[lower], prominence[lower] = own, heights[lower] - heights[vertex]
        summits[vertex] = own
    return prominence
