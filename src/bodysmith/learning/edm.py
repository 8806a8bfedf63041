"""Preconditioning and loss of Karras and others (2022), for data of unit variance."""

from collections.abc import Callable

import torch
from torch import Tensor

Denoiser = Callable[[Tensor, Tensor], Tensor]  # noisy data (n, ...) and sigma (n or 1, 1, ...) to clean data


def precondition(network: Denoiser) -> Denoiser:
    """Eq. 7: a denoiser from a network whose input and target have unit variance at every noise level."""

    def denoise(noisy: Tensor, sigma: Tensor) -> Tensor:
        scale = (sigma**2 + 1).rsqrt()
        return scale**2 * noisy + sigma * scale * network(scale * noisy, sigma.log() / 4)

    return denoise


def denoising_loss(denoise: Denoiser, clean: Tensor, log_mean: float = -0.7, log_spread: float = 1.2) -> Tensor:
    """Eq. 8, with log-normal noise levels."""
    shape = (len(clean),) + (1,) * (clean.ndim - 1)
    sigma = (log_mean + log_spread * torch.randn(shape, device=clean.device)).exp()
    error = denoise(clean + sigma * torch.randn_like(clean), sigma) - clean
    return ((1 + sigma**-2) * error**2).mean()
