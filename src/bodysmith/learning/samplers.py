"""Samplers: plain functions of a denoiser and a noise schedule."""

import math

import numpy as np
from torch import Tensor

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
