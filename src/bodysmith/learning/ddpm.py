"""The noise schedule and loss of Ho and others (2020), as both papers use them."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

NoisePredictor = Callable[[Tensor, Tensor], Tensor]  # noisy data (n, ...) and steps (n or 1,), from 0, to the noise
BETAS = np.linspace(1e-4, 0.02, 1_000)
KEPT = np.cumprod(1 - BETAS)  # alpha bar: the share of the data's variance that is left after each step


def noise_prediction_loss(predict: NoisePredictor, clean: Tensor) -> Tensor:
    """Eq. 9 of the JADE paper."""
    steps, noise = torch.randint(len(BETAS), (len(clean),), device=clean.device), torch.randn_like(clean)
    kept = clean.new_tensor(KEPT)[steps].reshape(-1, *[1] * (clean.ndim - 1))
    return (predict(kept.sqrt() * clean + (1 - kept).sqrt() * noise, steps) - noise).square().mean()
