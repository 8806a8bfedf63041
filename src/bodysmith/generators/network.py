"""What the neural generators share: standardised codes, training, and storage."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from bodysmith.arrays import Arrays, Floats, Ints
from bodysmith.generators.generator import Model, Sampler
from bodysmith.learning.epochs import shuffled_batches, split_rows
from bodysmith.learning.loop import Progress, train
from bodysmith.learning.validation import Validation
from bodysmith.settings import Epochs


class CodeNetwork(nn.Module):
    """A model of flat codes, each number standardised."""

    kind: ClassVar[str]
    settings_type: ClassVar[type[Epochs]]

    def __init__(self, settings: Any, dimension: int) -> None:
        super().__init__()
        self.settings = settings
        self.noise_size = dimension

    def loss(self, codes: Tensor, done: float) -> Tensor:
        """For a batch (n, d), when a share `done` of training is over."""
        raise NotImplementedError

    def noise_to_codes(self, noise: Callable[[], Tensor]) -> Tensor:
        """Codes (n, d), from a source of unit normal noise (n, noise_size)."""
        raise NotImplementedError

    @classmethod
    def fit(
        cls,
        settings: Epochs,
        codes: Floats,
        seed: int,
        device: torch.device | str = "cpu",
        state: Arrays | None = None,
        report: Callable[[Progress], None] = lambda progress: None,
    ) -> tuple[Model, dict[str, list[float]]]:
        """Trains from scratch on codes (n, d). Gives the model, and its `losses` and `validation_losses`."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = cls(settings, codes.shape[1]).to(device)
        learned, checked = (codes[rows] for rows in split_rows(len(codes), settings.validation))
        mean, scale = learned.mean(0), np.maximum(learned.std(0), 1e-6)
        rows, unseen = (
            torch.tensor((each - mean) / scale, dtype=torch.float32, device=device) for each in (learned, checked)
        )
        order, epoch = (
            shuffled_batches(len(rows), settings.batch, seed),
            round(len(rows) / (settings.batch * settings.parts)),
        )
        validation = Validation(lambda: network.loss(unseen, 1.0), max(1, epoch), settings.keep == "best")
        losses = train(
            network,
            network.loss,
            lambda rng, number: rows[torch.from_numpy(order(number))],
            settings,
            seed,
            state=state,
            report=report,
            validation=validation if len(unseen) else None,
        )
        weights = {name: tensor.numpy(force=True) for name, tensor in network.state_dict().items()}
        model = Model(cls.kind, asdict(settings), {"mean": mean, "scale": scale, **weights})
        return model, {"losses": losses, "validation_losses": validation.losses}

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
            def noise() -> Tensor:
                return torch.from_numpy(rng.standard_normal((len(ids), network.noise_size), np.float32)).to(device)

            return np.asarray(network.noise_to_codes(noise).numpy(force=True) * scale + mean)

        return sample
