"""The augmentation paper's diffusion: scores as a 5 x 5 picture, a U-Net that predicts the noise, and 1,000 steps."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from bodysmith.generators.network import CodeNetwork
from bodysmith.learning.ddpm import noise_prediction_loss
from bodysmith.learning.samplers import sample_ddpm
from bodysmith.settings import Diffusion

EMBEDDING = 32  # of the step
SMALLEST_SIDE = 4  # that can be halved twice


class UNet(CodeNetwork):
    kind = "unet"
    settings_type = Diffusion

    def __init__(self, settings: Diffusion, dimension: int) -> None:
        super().__init__(settings, dimension)
        self.side, width = max(SMALLEST_SIDE, math.isqrt(dimension - 1) + 1), settings.width
        self.down = nn.ModuleList([_Block(1, width), _Block(width, 2 * width)])
        self.bottleneck = _Block(2 * width, 4 * width)
        self.up = nn.ModuleList([_Block(6 * width, 2 * width), _Block(3 * width, width)])
        self.head = nn.Conv2d(width, 1, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, codes: Tensor, steps: Tensor) -> Tensor:
        angles = steps[:, None] * torch.logspace(0, -4, EMBEDDING // 2, device=codes.device)
        time = torch.cat([angles.sin(), angles.cos()], 1)
        hidden = functional.pad(codes, (0, self.side**2 - codes.shape[1])).view(-1, 1, self.side, self.side)
        skips = []
        for block in self.down:
            skips.append(block(hidden, time))
            hidden = functional.max_pool2d(skips[-1], 2)
        hidden = self.bottleneck(hidden, time)
        for block, skip in zip(self.up, reversed(skips), strict=True):
            hidden = block(torch.cat([functional.interpolate(hidden, skip.shape[2:]), skip], 1), time)
        return self.head(hidden).flatten(1)[:, : codes.shape[1]]  # type: ignore[no-any-return]

    def loss(self, codes: Tensor, done: float) -> Tensor:
        return noise_prediction_loss(self, codes)

    def noise_to_codes(self, noise: Callable[[], Tensor]) -> Tensor:
        return sample_ddpm(self, noise)


class _Block(nn.Module):
    """Two 3 x 3 convolutions, with the step added between them."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = (
            nn.Sequential(nn.Conv2d(size, outputs, 3, padding=1), nn.GroupNorm(1, outputs), nn.SiLU())
            for size in (inputs, outputs)
        )
        self.time = nn.Linear(EMBEDDING, outputs)

    def forward(self, hidden: Tensor, time: Tensor) -> Tensor:
        return self.second(self.first(hidden) + self.time(time)[..., None, None])  # type: ignore[no-any-return]
