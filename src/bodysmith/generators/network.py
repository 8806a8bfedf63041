"""What the neural generators share: standardised codes, training, and storage."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from bodysmith.arrays import Arrays, Floats, Ints
from bodysmith.generators.generator import Model, Sampler
from bodysmith.learning.loop import Progress, train
from bodysmith.settings import Training


class CodeNetwork(nn.Module):
    """A model of flat codes, each number standardised."""

    kind: ClassVar[str]
    settings_type: ClassVar[type[Training]]

    def __init__(self, settings: Any, dimension: int) -> None:
        super().__init__()
        self.settings = settings
        self.noise_size = dimension

    def loss(self, codes: Tensor, done: float) -> Tensor:
        """For a batch (n, d), when a share `done` of training is over."""
        raise NotImplementedError

    def noise_to_codes(self, noise: Tensor) -> Tensor:
        """Unit normal noise (n, noise_size) to codes (n, d)."""
        raise NotImplementedError

    @classmethod
    def fit(
        cls,
        settings: Training,
        codes: Floats,
        seed: int,
        device: torch.device | str = "cpu",
        state: Arrays | None = None,
        report: Callable[[Progress], None] = lambda progress: None,
    ) -> tuple[Model, list[float]]:
        """Trains from scratch on codes (n, d). Gives the model and its training curve."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = cls(settings, codes.shape[1]).to(device)
        mean, scale = codes.mean(0), np.maximum(codes.std(0), 1e-6)
        rows = torch.tensor((codes - mean) / scale, dtype=torch.float32, device=device)

        def batches(rng: np.random.Generator) -> Tensor:
            return rows[torch.from_numpy(rng.integers(len(rows), size=settings.batch))]

        losses = train(network, network.loss, batches, settings, seed, state=state, report=report)
        weights = {name: tensor.numpy(force=True) for name, tensor in network.state_dict().items()}
        return Model(cls.kind, asdict(settings), {"mean": mean, "scale": scale, **weights}), losses

    @classmethod
    def load_sampler(cls, model: Model, device: torch.device | str = "cpu") -> Sampler:
        weights = dict(model.tensors)
        mean, scale = weights.pop("mean"), weights.pop("scale")
        with torch.random.fork_rng(devices=[]):
            network = cls(cls.settings_type(**model.settings), len(mean))
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        network.to(device).eval()

        @torch.inference_mode()
        def sample(rng: np.random.Generator, ids: Ints) -> Floats:
            noise = torch.from_numpy(rng.standard_normal((len(ids), network.noise_size), np.float32))
            return np.asarray(network.noise_to_codes(noise.to(device)).numpy(force=True) * scale + mean)

        return sample
