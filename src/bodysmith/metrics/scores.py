"""Every figure that is reported for one set of samples."""

from typing import Any

import numpy as np

from bodysmith.arrays import Ints
from bodysmith.metrics.coverage import PERCENTS, compare, effective_auc
from bodysmith.metrics.likeness import Scored, find_copies, find_duplicates
from bodysmith.metrics.strain import Strain
from bodysmith.verifier.features import STAGES

STRAIN_BODIES = 2_000
Figures = dict[str, Any]


def acceptance_figures(counts: Ints) -> Figures:
    """From `Verdicts.counts` of raw samples."""
    accepted, *rejected = counts.tolist()
    return {
        "n": int(counts.sum()),
        "accepted": accepted,
        "acceptance": accepted / int(counts.sum()),
        "rejected": dict(zip(STAGES, rejected, strict=True)),
    }


def sample_figures(counts: Ints, accepted: Scored, real: Scored, projected: Scored, strain: Strain) -> Figures:
    """Acceptance from `counts`, and the rest from a draw of accepted samples.

    `projected` holds the real bodies as the samples' space reconstructs them.
    """
    figures = acceptance_figures(counts) | {"scored": len(accepted.scores)}
    if not len(accepted.scores):
        undefined = (
            "cp_auc",
            "coverage_radius",
            "novelty_radius",
            "copy_rate",
            "duplicate_rate",
            "edge_strain",
        )
        return figures | {"eauc": 0.0} | dict.fromkeys(undefined)
    coverage = compare(real.scores, accepted.scores)
    return figures | {
        "cp_auc": coverage.cp_auc(),
        "eauc": effective_auc(figures["acceptance"], coverage.cp_auc()),
        "coverage_radius": {str(percent): coverage.coverage_radius(percent) for percent in PERCENTS},
        "novelty_radius": {str(percent): coverage.novelty_radius(percent) for percent in PERCENTS},
        "copy_rate": float(np.mean(find_copies(accepted, projected, real))),
        "duplicate_rate": float(np.mean(find_duplicates(accepted))),
        "edge_strain": strain.mean(accepted.bodies.spread(STRAIN_BODIES)),
    }
