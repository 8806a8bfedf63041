"""An arm's scored samples, and how far they lie from the training bodies."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.geometry.bodies import spread_rows
from bodysmith.metrics.coverage import Coverage
from bodysmith.metrics.neighbours import nearest
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run
from bodysmith.study.scoring import read_kept

MOST_PAIRS, FEWEST_QUERIES = 50_000_000, 500
REAL_QUERIES = 2_000  # enough for a smooth curve


@dataclass(frozen=True)
class Samples:
    """Accepted ones, in the order in which they were drawn."""

    codes: Floats  # (n, d) in the arm's space
    distances: Floats  # (n,) to the nearest training body, in global scores
    neighbours: Ints  # (n,) that body's row
    coverage: Coverage


def read_samples(run: Run, arm: str) -> Samples | None:
    """None if it has none. Among very many bodies fewer look for a neighbour, but each still looks among all."""
    scores, real = read_kept(run, arm)["scores"], run.real.scores
    if not len(scores):
        return None
    distances, rows = nearest(scores[: max(FEWEST_QUERIES, MOST_PAIRS // len(real))], real)
    back = nearest(real[spread_rows(len(real), REAL_QUERIES)], scores)[0][:, 0]
    codes = ArmPool(run, run.arm(arm)).accepted(len(rows)) if run.arm(arm).space else scores[: len(rows)]
    return Samples(codes, distances[:, 0], rows[:, 0], Coverage(np.sort(back), np.sort(distances[:, 0])))
