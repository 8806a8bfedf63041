"""A complete binary tree of boxes over a mesh's faces. Node 1 is the root, and node k holds 2k and 2k + 1."""

import numba
import numpy as np

from bodysmith.arrays import Bools, Floats, Ints

# A box's corner is one integer: three coordinates of BITS bits, each under a guard bit that takes the borrow of a
# subtraction. One subtraction then compares all three.
BITS = 20
GUARDS = sum(1 << (BITS + (BITS + 1) * axis) for axis in range(3))


def find_strangers(nodes: Ints, starts: Ints, depth: int) -> Ints:
    """The pairs of nodes (P, 2) that have no vertex in common, though their parents have.

    `nodes` are the leaves of each vertex's faces, vertex after vertex, and `starts` say where each vertex's begin.
    """
    sizes = np.repeat(starts[1:], np.diff(starts)) - np.arange(len(nodes))
    one = np.repeat(np.arange(len(nodes)), sizes)
    other = one + np.arange(len(one)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    touching = np.minimum(nodes[one], nodes[other]) << 32 | np.maximum(nodes[one], nodes[other])
    found = []
    for _ in range(depth):
        parents = np.sort(touching >> 1 & ~(1 << 31))
        parents = parents[np.diff(parents, prepend=0) > 0]
        children = (2 * parents[:, None] + [0, 1, 1 << 32, 1 << 32 | 1]).ravel()
        found.append(children[(children >> 32 < children & 0xFFFFFFFF) & ~_among(children, np.sort(touching))])
        touching = parents
    pairs = np.concatenate(found)
    return np.stack([pairs >> 32, pairs & 0xFFFFFFFF], 1).astype(np.uint32)


def _among(values: Ints, ordered: Ints) -> Bools:
    return np.asarray(ordered.take(np.searchsorted(ordered, values), mode="clip") == values)


def place_leaves(centres: Floats, depth: int) -> Ints:
    """Leaves for points (F, 3): each group is halved across its longest side, until all are alone."""
    order, groups = np.arange(len(centres)), np.zeros(len(centres), np.int64)
    for _ in range(depth):
        _, starts, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
        points, places = centres[order], np.arange(len(order))
        sides = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
        order = order[np.lexsort((points[places, sides.argmax(1)[group]], group))]
        groups = 2 * groups + (places - starts[group] >= sizes[group] // 2)
    return groups[np.argsort(order)].astype(np.uint32)


@numba.njit(cache=True, nogil=True)
def fill_boxes(points: Floats, faces: Ints, leaves: Ints, least: float, most: float, boxes: Ints) -> None:
    """Every node's lowest corner, and its highest with the guards set. `least` and `most` bound every coordinate."""
    scale = ((1 << BITS) - 3) / max(most - least, 1e-30)
    packed = np.zeros(len(points), np.int64)
    for vertex in range(len(points)):
        for axis in range(3):  # rounding down keeps the order, so boxes that overlap still do
            packed[vertex] |= int((points[vertex, axis] - least) * scale) << ((BITS + 1) * axis)
    foot = len(boxes) // 2
    for node in range(foot, 2 * foot):
        boxes[node, 0], boxes[node, 1] = GUARDS - (GUARDS >> BITS), 0
    for face in range(len(faces)):
        a, b, c = packed[faces[face, 0]], packed[faces[face, 1]], packed[faces[face, 2]]
        low, high = _sorted(a, b)
        boxes[foot + leaves[face], 0], boxes[foot + leaves[face], 1] = _sorted(low, c)[0], _sorted(high, c)[1]
    for node in range(foot - 1, 0, -1):
        boxes[node, 0] = _sorted(boxes[2 * node, 0], boxes[2 * node + 1, 0])[0]
        boxes[node, 1] = _sorted(boxes[2 * node, 1], boxes[2 * node + 1, 1])[1]
    for node in range(2 * foot):
        boxes[node, 1] |= GUARDS


@numba.njit(cache=True)
def _sorted(a: int, b: int) -> tuple[int, int]:
    """The lower and the higher of two packed corners, coordinate by coordinate."""
    above = ((a | GUARDS) - b) & GUARDS
    exchange = (a ^ b) & (above - (above >> BITS))
    return a ^ exchange, b ^ exchange


@numba.njit(cache=True)
def overlap(boxes: Ints, a: np.uint32, b: np.uint32) -> bool:
    return bool((boxes[a, 1] - boxes[b, 0]) & (boxes[b, 1] - boxes[a, 0]) & GUARDS == GUARDS)
