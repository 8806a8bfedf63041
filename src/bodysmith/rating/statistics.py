"""The statistics of the paper's human evaluation. None stands for a figure that the ratings do not define."""

from statistics import NormalDist

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints

Z = NormalDist().inv_cdf(0.975)
RESAMPLES = 10_000


def wilson_interval(valid: int, judged: int) -> list[float] | None:
    """The 95% score interval of a share."""
    if not judged:
        return None
    centre, reach = valid + Z**2 / 2, Z * (valid * (judged - valid) / judged + Z**2 / 4) ** 0.5
    return [max(0.0, (centre - reach) / (judged + Z**2)), min(1.0, (centre + reach) / (judged + Z**2))]


def resample_raters(raters: int, seed: int) -> Ints:
    """How often (RESAMPLES, raters) each rater is drawn, with replacement, into each resample."""
    return np.random.default_rng(seed).multinomial(raters, np.full(raters, 1 / raters), RESAMPLES)


def resampled_shares(resamples: Ints, valid: Ints, judged: Ints) -> Floats:
    """The pooled share (RESAMPLES,) of counts (raters,). NaN where nothing was judged, and for a lone rater."""
    if np.count_nonzero(judged) < 2:
        return np.full(len(resamples), np.nan)
    with np.errstate(invalid="ignore"):
        return np.asarray((resamples @ valid) / (resamples @ judged))


def percentile_interval(values: Floats) -> list[float] | None:
    return None if np.isnan(values).all() else [float(end) for end in np.nanpercentile(values, [2.5, 97.5])]


def cohen_kappa(first: Bools, second: Bools) -> float | None:
    """Agreement beyond chance between two sets of verdicts (n,)."""
    if not len(first):
        return None
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return float(((first == second).mean() - chance) / (1 - chance)) if chance < 1 else None


def krippendorff_alpha(counts: Ints) -> float | None:
    """Nominal alpha, from how many raters gave each item each answer (items, answers)."""
    counts = counts[counts.sum(1) > 1]
    given, totals = counts.sum(1), counts.sum(0)
    observed = ((given**2 - (counts**2).sum(1)) / (given - 1)).sum()
    expected = totals.sum() ** 2 - (totals**2).sum()
    return float(1 - (totals.sum() - 1) * observed / expected) if expected else None
