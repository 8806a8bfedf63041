"""What samples are worth on people whom no model has seen: how near they come, and what they teach a regression."""

from collections.abc import Iterable

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.rigid import align, aligned_distance
from bodysmith.metrics.likeness import Scored
from bodysmith.metrics.neighbours import nearest

NEAREST_AMONG = 4_000  # samples
CANDIDATES = 12  # nearest in global scores, which are then compared vertex by vertex
AT_ONCE = 32
MARKERS = 64
MARKER_SAMPLES = 2_000
MARKER_NOISE = 0.003  # metres; its square is the ridge on the markers' covariance


def nearest_sample(real: Scored, samples: Scored) -> float:
    """Each real body's mean vertex distance to the nearest sample, after rigid alignment; averaged, in millimetres."""
    samples = samples.spread(NEAREST_AMONG)
    candidates, distances = nearest(real.scores, samples.scores, CANDIDATES)[1], []
    for start in range(0, len(candidates), AT_ONCE):
        rows = np.arange(start, min(start + AT_ONCE, len(candidates)))
        bodies, (wanted, places) = real.bodies.read(rows), np.unique(candidates[rows], return_inverse=True)
        near = samples.bodies.read(wanted)
        distances.append(np.min([aligned_distance(near[each], bodies) for each in places.reshape(len(rows), -1).T], 0))
    return 1000 * float(np.concatenate(distances).mean())


def marker_error(template: Floats, examples: Iterable[Bodies], held_out: Bodies) -> float:
    """The mean vertex error, in millimetres, of a ridge regression from MARKERS vertices to the whole body.

    It is fitted on the `examples` and tested on `held_out`, all aligned to the template (V, 3).
    """
    markers = farthest_points(template, MARKERS)
    columns = (3 * markers[:, None] + np.arange(3)).ravel()

    def offsets(block: Floats) -> Floats:
        return (align(block, template) - template).reshape(len(block), -1)

    count, total, products = 0, np.zeros(template.size), np.zeros((len(columns), template.size))
    for rows in (offsets(block) for bodies in examples for block in bodies.blocks()):
        count, total = count + len(rows), total + rows.sum(0, dtype=np.float64)
        products += rows[:, columns].T.astype(np.float64) @ rows
    mean = total / count
    covariance = products / count - np.outer(mean[columns], mean)
    weights = np.linalg.solve(covariance[:, columns] + MARKER_NOISE**2 * np.eye(len(columns)), covariance)
    errors = []
    for block in held_out.blocks():
        centred = offsets(block) - mean
        errors.append(np.linalg.norm((centred[:, columns] @ weights - centred).reshape(block.shape), axis=2).mean(1))
    return 1000 * float(np.concatenate(errors).mean())


def farthest_points(points: Floats, count: int) -> Ints:
    """Rows of points (V, 3), each the farthest from those before it, starting from the first."""
    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < min(count, len(points)):
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
