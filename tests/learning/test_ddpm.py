import pytest
import torch

from bodysmith.learning.ddpm import KEPT, noise_prediction_loss
from bodysmith.learning.samplers import ddpm_step, sample_ddpm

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


@pytest.mark.parametrize("step", [999, 500, 1, 0])
def test_a_step_equals_that_of_diffusers(step):
    from diffusers import DDPMScheduler

    noisy, predicted = 3 * torch.randn(2, 50, 25, generator=torch.Generator().manual_seed(0))
    theirs = DDPMScheduler(1000, 1e-4, 0.02, "linear", clip_sample=False)
    expected = theirs.step(predicted, step, noisy, torch.Generator().manual_seed(1)).prev_sample
    ours = ddpm_step(noisy, predicted, step, lambda: torch.randn(50, 25, generator=torch.Generator().manual_seed(1)))
    torch.testing.assert_close(ours, expected, rtol=1e-3, atol=1e-3)  # its schedule is in single precision
