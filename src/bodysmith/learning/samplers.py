"""Samplers: plain functions of a denoiser and a noise schedule."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from bodysmith.learning.ddpm import BETAS, KEPT, NoisePredictor
from bodysmith.learning.edm import Denoiser


def karras_sigmas(steps: int, low: float = 0.01, high: float = 40.0, rho: float = 7.0) -> list[float]:
    """Eq. 5 of Karras and others (2022): falling noise levels, closer together near the data."""
    return [float(root**rho) for root in np.linspace(high ** (1 / rho), low ** (1 / rho), steps)]


def sample_dpm_solver(denoise: Denoiser, noise: Tensor, sigmas: list[float]) -> Tensor:
    """DPM-Solver++(2M) of Lu and others (2022), from unit noise. One call of the denoiser a level."""
    level_shape = (1,) * noise.ndim
    x = noise * math.hypot(sigmas[0], 1)
    clean = previous = denoise(x, x.new_full(level_shape, sigmas[0]))
    for index in range(1, len(sigmas)):
        ratio = sigmas[index] / sigmas[index - 1]
        lead = math.log(ratio) / math.log(sigmas[index - 1] / sigmas[index - 2]) / 2 if index > 1 else 0.0
        x = ratio * x + (1 - ratio) * (clean + lead * (clean - previous))
        previous, clean = clean, denoise(x, x.new_full(level_shape, sigmas[index]))
    return clean


def sample_flow(network: Denoiser, noise: Tensor, steps: int, top: float = 1.4, crowding: float = 1.5) -> Tensor:
    """The same flow for whitened data in few calls, from the bare network inside `edm.precondition`.

    Scaled to unit variance, and with arctan(sigma) as time, the flow's velocity is that network's output, which is
    zero wherever the data look Gaussian. Each step is predicted by Adams-Bashforth, and corrected by the trapezium
    rule once the next call is known.
    """
    angles = (top * np.linspace(1, 0, steps + 1) ** crowding).tolist()
    x = guess = noise
    before = slope = torch.zeros_like(noise)
    for index, angle in enumerate(angles[:-1]):
        velocity = network(guess, noise.new_full((1,) * noise.ndim, math.log(math.tan(angle)) / 4))
        if index:
            last = angles[index - 1] - angle
            x, slope = x + last * (before + velocity) / 2, (velocity - before) / last
        span, before = angle - angles[index + 1], velocity
        guess = x + span * (velocity + span / 2 * slope)
    return guess


def sample_ddpm(predict: NoisePredictor, noise: Callable[[], Tensor]) -> Tensor:
    """Algorithm 2 of Ho and others (2020), with the posterior's variance and no clipping. `noise` draws unit noise."""
    x = noise()
    for step in reversed(range(len(BETAS))):
        x = ddpm_step(x, predict(x, torch.tensor([step], device=x.device)), step, noise)
    return x


def ddpm_step(noisy: Tensor, predicted: Tensor, step: int, noise: Callable[[], Tensor]) -> Tensor:
    """One step back, given the predicted noise. The last, step 0, adds none."""
    beta, kept = float(BETAS[step]), float(KEPT[step])
    mean = (noisy - beta / math.sqrt(1 - kept) * predicted) / math.sqrt(1 - beta)
    return mean + math.sqrt(beta * (1 - KEPT[step - 1]) / (1 - kept)) * noise() if step else mean
