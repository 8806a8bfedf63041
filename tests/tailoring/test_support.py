import numpy as np
import pytest
from scipy import stats

from bodysmith.anthropometry.measurements import MEASUREMENTS
from bodysmith.errors import InputError
from bodysmith.tailoring.sizes import Size, parse_conditions
from bodysmith.tailoring.support import Support

WAIST, HIPS = MEASUREMENTS.index("waist"), MEASUREMENTS.index("hips")
COVARIANCE = 0.1**2 * (0.9 + 0.1 * np.eye(14))  # every measurement is a metre, give or take 10%
SUPPORT = Support(np.ones(14), COVARIANCE, np.ones((1, 14)))


def size(text):
    return Size("", 1, "--where").narrowed(parse_conditions([text]))


def test_a_refusal_gives_the_closed_form_range():
    with pytest.raises(InputError, match=r"supports waist 77\.8 to 128\.5 cm; for inches"):  # exp(0.25) either way
        SUPPORT.check(size("waist=38"))
    with pytest.raises(InputError, match=r"with hips 100 cm this model supports waist 88\.5 to 113\.5 cm"):
        SUPPORT.check(size("waist=80..85, hips=100"))  # exp(2.914 * 0.1 * sqrt(1 - 0.81)) = 1.1354
    assert SUPPORT.check(size("waist=80..89, hips=100")) == []
    assert "only what is within waist 77.8" in SUPPORT.check(size("waist=60..90"))[0]


def test_a_training_body_is_supported_however_odd():
    seen = np.ones((1, 14))
    seen[0, [WAIST, HIPS]] = 0.6, 1.4
    odd = size("waist=60, hips=140, height=100")
    assert Support(np.ones(14), COVARIANCE, seen).check(odd) == []
    with pytest.raises(InputError):
        SUPPORT.check(odd)


def test_targets_are_even_over_a_closed_range_and_natural_over_an_open_one():
    rng = np.random.default_rng(0)
    waists, hips = np.log(SUPPORT.targets(size("waist=105..110, hips=50.."), 2000, rng)).T
    assert stats.kstest(waists, stats.uniform(np.log(1.05), np.log(110 / 105)).cdf).pvalue > 0.01
    assert stats.kstest(hips - 0.9 * waists, stats.norm(0, 0.1 * np.sqrt(0.19)).cdf).pvalue > 0.01
