"""The autoencoder as published (section 3.3 of the JADE paper): its losses, its training and its storage."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from bodysmith.arrays import Arrays, Bools, Floats, Ints, Strings
from bodysmith.body.rig import Rig
from bodysmith.generators.generator import Model
from bodysmith.geometry.bodies import Bodies
from bodysmith.jade.latents import Autoencoder, Latents
from bodysmith.jade.published_networks import PublishedNetwork
from bodysmith.jade.published_settings import Published
from bodysmith.learning.loop import Progress, train
from bodysmith.shape.pca import NOISE, fit_pca

KIND = "published"
START_BODIES = 512  # behind the starting weights
AT_ONCE = 64  # bodies encoded or decoded


@dataclass(frozen=True)
class Pairs:
    """Rows i and i + n/2 are a pair."""

    vertices: Tensor  # (n, V, 3) centred on the pelvis
    joints: Tensor  # (n, 24, 3)
    same_person: Tensor  # (n,) whether a row's pair is two poses of one person


def loss(network: PublishedNetwork, settings: Published, pairs: Pairs) -> Tensor:
    """Eq. 5, with each norm taken as a mean distance."""
    extrinsics, mean, log_variance = network.encode(pairs.vertices)
    intrinsics = mean + (log_variance / 2).exp() * torch.randn_like(mean)
    total = _distance(network.decode(extrinsics, intrinsics), pairs.vertices)  # Eq. 6
    total = total + settings.joint_weight * _distance(extrinsics, pairs.joints)
    rows = pairs.same_person.nonzero()[:, 0]
    if settings.swap_weight and len(rows):  # Eq. 7, which sums over the two bodies of a pair
        swapped = network.decode(extrinsics[rows], intrinsics.roll(len(mean) // 2, 0)[rows])
        total = total + settings.swap_weight * 2 * len(rows) / len(mean) * _distance(swapped, pairs.vertices[rows])
    return total + settings.kl_weight * (mean**2 + log_variance.exp() - 1 - log_variance).mean() / 2  # Eq. 8


def pair_drawer(people: Strings) -> Callable[[np.random.Generator, int], tuple[Ints, Bools]]:
    """Draws pairs of rows (2, count), and says which are of one person. A lone pose is paired with any row."""
    person, counts = np.unique(people, return_inverse=True, return_counts=True)[1:]
    order, starts = np.argsort(person, kind="stable"), np.cumsum(counts) - counts

    def draw(rng: np.random.Generator, count: int) -> tuple[Ints, Bools]:
        first, anyone = rng.integers(len(order), size=(2, count))
        start, poses = starts[person[order[first]]], counts[person[order[first]]]
        second = start + (first - start + rng.integers(1, np.maximum(poses, 2))) % poses
        return order[np.stack([first, np.where(poses > 1, second, anyone)])], poses > 1

    return draw


def fit(
    settings: Published,
    bodies: Bodies,
    rig: Rig,
    seed: int,
    device: str = "cpu",
    state: Arrays | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
) -> tuple[Model, list[float]]:
    """Trains on bodies that are aligned to their template, reading a batch at a time. Gives the curve too."""

    def read_centred(rows: Ints) -> Floats:
        vertices = bodies.read(rows)
        return np.asarray(vertices - rig.joints(vertices)[:, :1], np.float32)

    network = _start(settings, replace(bodies, read=read_centred), rig, seed).to(device)
    draw = pair_drawer(bodies.people)

    def batches(rng: np.random.Generator, number: int) -> Pairs:
        rows, same_person = draw(rng, settings.batch // 2)
        vertices = read_centred(rows.ravel())
        parts = vertices, rig.joints(vertices).astype(np.float32), np.tile(same_person, 2)
        return Pairs(*(torch.from_numpy(part).to(device) for part in parts))

    losses = train(
        network, lambda pairs, done: loss(network, settings, pairs), batches, settings, seed, state=state, report=report
    )
    tensors = {name: tensor.numpy(force=True) for name, tensor in network.state_dict().items()}
    return Model(KIND, asdict(settings), tensors), losses


def load(model: Model, rig: Rig, device: str = "cpu") -> Autoencoder:
    with torch.device("meta"):
        network = PublishedNetwork(Published(**model.settings), len(rig.rest), len(model.tensors["seen"]))
    network.load_state_dict({name: torch.tensor(array) for name, array in model.tensors.items()}, assign=True)
    return _Trained(network.to(device).eval(), device)


@dataclass(frozen=True)
class _Trained:
    network: PublishedNetwork
    device: str

    @torch.inference_mode()
    def encode(self, vertices: Floats) -> Latents:
        extrinsics, intrinsics, _ = zip(*map(self.network.encode, self._groups(vertices)), strict=True)
        return Latents(torch.cat(extrinsics).numpy(force=True), torch.cat(intrinsics).numpy(force=True))

    @torch.inference_mode()
    def decode(self, latents: Latents) -> Floats:
        groups = map(self.network.decode, self._groups(latents.extrinsics), self._groups(latents.intrinsics))
        return torch.cat(list(groups)).numpy(force=True)

    def _groups(self, array: Floats) -> tuple[Tensor, ...]:
        return torch.split(torch.tensor(np.ascontiguousarray(array, np.float32), device=self.device), AT_ONCE)


@torch.no_grad()
def _start(settings: Published, centred: Bodies, rig: Rig, seed: int) -> PublishedNetwork:
    """Random weights, but for the last layer, which starts as the principal directions of some of the bodies."""
    seen: Ints = np.arange(centred.vertex_count)
    if settings.spacing:
        from bodysmith.body.patches import spread_vertices  # slow to import

        seen = spread_vertices(rig.rest, rig.faces, settings.spacing)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = PublishedNetwork(settings, centred.vertex_count, len(seen))
    some = centred.spread(START_BODIES)
    pca, size = fit_pca(some, rig.rest, settings.outputs), (3 * centred.vertex_count) ** 0.5
    network.seen[:] = torch.tensor(seen)
    network.mean[:] = torch.tensor(pca.mean)
    network.mean_joints[:] = torch.tensor(rig.joints(pca.mean))
    network.directions[: pca.dimension] = torch.tensor(pca.basis * size)
    network.gains[:] = float(pca.spread[-1] / size) if pca.dimension else NOISE
    network.gains[: pca.dimension] = torch.tensor(pca.spread / size)
    spread = network.global_latent(torch.tensor(some.spread(AT_ONCE).load())).square().mean(0).sqrt()
    network.latent_scale[:] = spread + spread.mean() + NOISE
    return network


def _distance(points: Tensor, targets: Tensor) -> Tensor:
    # A product sums a last axis of three several times faster than `norm` does.
    return ((points - targets).square() @ points.new_ones(3) + 1e-12).sqrt().mean()
