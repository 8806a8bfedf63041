"""The cascade: training both diffusions on a stream of latents, and drawing E and then H given E."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from bodysmith.arrays import Arrays, Floats, Ints
from bodysmith.generators.generator import Model, Sampler
from bodysmith.jade.diffusions import Diffusions, FastDiffusions
from bodysmith.jade.latents import Latents
from bodysmith.jade.settings import Cascade
from bodysmith.jade.space import latents_to_codes
from bodysmith.jade.transformers import PaperDiffusions
from bodysmith.learning.loop import Progress, train

KIND = "cascade"
METHODS: dict[str, type[Diffusions]] = {"fast": FastDiffusions, "paper": PaperDiffusions}
VISITS = 40  # times that training moves on to the next shard, at least


@dataclass(frozen=True)
class LatentShards:
    """Latents of any number of bodies. Each shard is a fair sample of them all, and one is held at a time."""

    count: int
    read: Callable[[int], Latents]
    people: Ints  # of the first shard's rows


def fit(
    settings: Cascade,
    shards: LatentShards,
    seed: int,
    device: str = "cpu",
    state: Arrays | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
) -> tuple[Model, list[float]]:
    """Trains from scratch. Gives the model and its training curve."""

    def read(shard: int) -> tuple[Tensor, Tensor]:
        latents = shards.read(shard)
        return _tensor(latents.extrinsics, device), _tensor(latents.intrinsics, device)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        joints, features = read(0)
        diffusions = METHODS[settings.method](settings, features.shape[2]).to(device)
        diffusions.calibrate(joints, features, shards.people)
        del joints, features
    prepared = lru_cache(1)(lambda shard: diffusions.prepare(*read(shard)))

    def loss(rng: np.random.Generator, done: float) -> Tensor:
        joints, features = prepared(int(done * max(VISITS, shards.count)) % shards.count)
        rows = torch.from_numpy(rng.integers(len(joints), size=settings.batch))
        return diffusions.loss(joints[rows], features[rows])

    losses = train(diffusions, loss, lambda rng, number: rng, settings, seed, state=state, report=report)
    weights = {name: tensor.numpy(force=True) for name, tensor in diffusions.state_dict().items()}
    return Model(KIND, {"features": diffusions.features, "cascade": asdict(settings)}, weights), losses


def load_sampler(model: Model, device: str = "cpu", skeletons: Floats | None = None) -> Sampler:
    """Draws flat codes. Given skeletons E (k, 24, 3), sample i has skeleton i mod k, and only H is drawn."""
    settings = Cascade(**model.settings["cascade"])
    with torch.random.fork_rng(devices=[]):
        diffusions = METHODS[settings.method](settings, model.settings["features"])
    diffusions.load_state_dict({name: torch.tensor(array) for name, array in model.tensors.items()})
    diffusions.to(device).eval()

    @torch.inference_mode()
    def sample(rng: np.random.Generator, ids: Ints) -> Floats:
        def noise(*shape: int) -> Tensor:
            return _tensor(rng.standard_normal(shape, np.float32), device)

        if skeletons is None:
            joints = diffusions.draw_joints(len(ids), noise)
        else:
            joints = _tensor(skeletons[ids % len(skeletons)], device)
        features = diffusions.draw_features(joints, noise)
        return latents_to_codes(Latents(joints.numpy(force=True), features.numpy(force=True)))

    return sample


def _tensor(array: Floats, device: str) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device)
