"""Coverage and novelty of a whole pool, from summaries of its shards that merge in any order."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.metrics.coverage import PERCENTS, Coverage
from bodysmith.metrics.neighbours import nearest

EDGES = np.geomspace(1e-6, 1e4, 23_038)  # of the histogram of distances: each is 0.1% above the last


@dataclass(frozen=True)
class Survey:
    real_to_samples: Floats  # (n,) each real body's distance to its nearest sample
    samples_to_real: Ints  # how many samples have their nearest real body up to each of EDGES

    def merge(self, other: "Survey") -> "Survey":
        nearer = np.minimum(self.real_to_samples, other.real_to_samples)
        return Survey(nearer, self.samples_to_real + other.samples_to_real)

    def radii(self) -> dict[str, dict[str, float]] | None:
        """Coverage radii exactly, and novelty radii to 0.1%."""
        further = np.cumsum(self.samples_to_real[::-1])
        if not further[-1]:
            return None
        covered = Coverage(np.sort(self.real_to_samples), np.empty(0))
        return {
            "coverage_radius": {str(percent): covered.coverage_radius(percent) for percent in PERCENTS},
            "novelty_radius": {
                str(percent): float(EDGES[::-1][np.searchsorted(100 * further, percent * further[-1])])
                for percent in PERCENTS
            },
        }


def survey(real: Floats, samples: Floats) -> Survey:
    """For scores (n, d) and (m, d); m may be 0."""
    if not len(samples):
        return Survey(np.full(len(real), np.inf), np.zeros(len(EDGES), np.int64))
    bins = np.searchsorted(EDGES[:-1], nearest(samples, real)[0][:, 0])
    return Survey(nearest(real, samples)[0][:, 0], np.bincount(bins, minlength=len(EDGES)))
