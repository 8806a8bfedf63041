"""Real bodies against real bodies: what CP-AUC comes to from the sizes of the two sets alone (Table A2)."""

from typing import Any

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.metrics.coverage import Coverage, compare

TARGET_PERCENTS = (95, 90, 80, 70, 60, 50, 40, 30, 20, 10, 5)
MOST_BODIES = 10_000
PARTITIONS = 5


def real_split(scores: Floats, percent: int, seed: int = 0) -> Coverage:
    """A random `percent` of the scores (n, d) as the real bodies, and the rest as if they were samples."""
    shuffled = scores[np.random.default_rng(seed).permutation(len(scores))[:MOST_BODIES]]
    return compare(*np.split(shuffled, [min(max(1, len(shuffled) * percent // 100), len(shuffled) - 1)]))


def split_table(scores: Floats) -> list[dict[str, Any]]:
    """A row for each of TARGET_PERCENTS, with its mean CP-AUC over a few partitions."""
    rows = []
    for percent in TARGET_PERCENTS:
        splits = [real_split(scores, percent, seed) for seed in range(PARTITIONS)]
        sizes = {"target": len(splits[0].real_to_samples), "pseudo_generated": len(splits[0].samples_to_real)}
        rows.append({"percent": percent, **sizes, "cp_auc": float(np.mean([split.cp_auc() for split in splits]))})
    return rows
