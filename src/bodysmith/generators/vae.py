"""The augmentation paper's variational autoencoder baseline."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from bodysmith.generators.network import CodeNetwork
from bodysmith.settings import Vae

KL_START, KL_END = 1e-3, 0.1
KL_RAMP = 0.75  # of training: the paper's 300 epochs in 400


class VaeNetwork(CodeNetwork):
    kind = "vae"
    settings_type = Vae

    def __init__(self, settings: Vae, dimension: int) -> None:
        super().__init__(settings, dimension)
        self.noise_size = settings.latent
        self.encoder = _four_layers(dimension, settings.width, 2 * settings.latent)
        self.decoder = _four_layers(settings.latent, settings.width, dimension)

    def loss(self, codes: Tensor, done: float) -> Tensor:
        mean, log_variance = self.encoder(codes).chunk(2, 1)
        latent = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        divergence: Tensor = (mean**2 + log_variance.exp() - 1 - log_variance).mean() / 2
        weight = KL_START + (KL_END - KL_START) * min(1, done / KL_RAMP)
        return nn.functional.mse_loss(self.decoder(latent), codes) + weight * divergence

    def noise_to_codes(self, noise: Callable[[], Tensor]) -> Tensor:
        return self.decoder(noise())  # type: ignore[no-any-return]


def _four_layers(inputs: int, width: int, outputs: int) -> nn.Sequential:
    hidden = [layer for size in (inputs, width, width) for layer in (nn.Linear(size, width), nn.SiLU())]
    return nn.Sequential(*hidden, nn.Linear(width, outputs))
