import pytest
import torch

from bodysmith.learning.ddpm import KEPT, noise_prediction_loss
from bodysmith.learning.samplers import sample_ddpm

MEAN, SPREAD = 3.0, 0.5


def best_guess(noisy, steps):
    """The expected noise, given a noisy sample of a Gaussian."""
    kept = noisy.new_tensor(KEPT)[steps][:, None]
    return (1 - kept).sqrt() * (noisy - kept.sqrt() * MEAN) / (kept * SPREAD**2 + 1 - kept)


def test_the_sampler_draws_a_gaussian_whose_noise_is_known_and_does_not_clip_it():
    random = torch.Generator().manual_seed(0)
    drawn = sample_ddpm(best_guess, lambda: torch.randn(10_000, 1, generator=random))
    assert float(drawn.mean()) == pytest.approx(MEAN, abs=0.02)
    assert float(drawn.std()) == pytest.approx(SPREAD, rel=0.03)


def test_the_loss_of_the_best_guess_is_the_closed_form():
    torch.manual_seed(0)
    least = (KEPT * SPREAD**2 / (KEPT * SPREAD**2 + 1 - KEPT)).mean()
    loss = noise_prediction_loss(best_guess, MEAN + SPREAD * torch.randn(200_000, 1))
    assert float(loss) == pytest.approx(least, rel=0.03)
