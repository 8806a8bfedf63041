"""Coverage, precision and novelty (Eqs. 3 to 5 of the augmentation paper), and their summaries."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.metrics.neighbours import nearest

PERCENTS = (50, 70, 90)


@dataclass(frozen=True)
class Coverage:
    """The two directed nearest-neighbour distances, each sorted."""

    real_to_samples: Floats
    samples_to_real: Floats

    def coverage(self, radii: Floats) -> Floats:
        """Eq. 3."""
        return np.searchsorted(self.real_to_samples, radii, "right") / len(self.real_to_samples)

    def precision(self, radii: Floats) -> Floats:
        """Eq. 4."""
        return np.searchsorted(self.samples_to_real, radii, "right") / len(self.samples_to_real)

    def novelty(self, radii: Floats) -> Floats:
        """Eq. 5."""
        return 1 - self.precision(radii)

    def cp_auc(self) -> float:
        """The area under coverage against precision. Ties count half, or copies would score 1."""
        below = np.searchsorted(self.real_to_samples, self.samples_to_real) / len(self.real_to_samples)
        return float(np.mean(below + self.coverage(self.samples_to_real)) / 2)

    def coverage_radius(self, percent: int) -> float:
        """The least radius at which coverage reaches `percent`."""
        return float(self.real_to_samples[_rank(percent, len(self.real_to_samples)) - 1])

    def novelty_radius(self, percent: int) -> float:
        """The greatest radius up to which novelty stays at `percent`."""
        return float(self.samples_to_real[-_rank(percent, len(self.samples_to_real))])


def compare(real: Floats, samples: Floats) -> Coverage:
    """For scores (n, d) and (m, d) in one space."""
    return Coverage(np.sort(nearest(real, samples)[0][:, 0]), np.sort(nearest(samples, real)[0][:, 0]))


def effective_auc(acceptance: float, cp_auc: float) -> float:
    """Eq. 6."""
    return acceptance * cp_auc


def _rank(percent: int, count: int) -> int:
    return -(-percent * count // 100)
