"""Rows of unit variance for a diffusion, and a blur that keeps it from learning a few people by heart."""

import numpy as np
import torch
from torch import Tensor, nn

from bodysmith.arrays import Ints

PROBES = 2_000


class Whitening(nn.Module):
    """The leading principal components of rows (n, size), each scaled to unit variance."""

    mean: Tensor
    basis: Tensor
    spread: Tensor
    traits: Tensor
    kept: Tensor
    redrawn: Tensor

    def __init__(self, size: int, components: int) -> None:
        super().__init__()
        count = min(size, components)
        shapes = {"mean": [size], "basis": [size, count], "traits": [count, count]}
        for name, shape in (shapes | {name: [count] for name in ("spread", "kept", "redrawn")}).items():
            self.register_buffer(name, torch.zeros(shape))

    def fit(self, rows: Tensor) -> None:
        self.mean.copy_(rows.mean(0))
        centred = rows - self.mean
        _, sizes, basis = torch.svd_lowrank(centred, min(len(self.spread) + 32, *centred.shape), niter=3)
        found = min(len(self.spread), int((sizes > 1e-4 * sizes[0]).sum()))
        self.basis[:, :found], self.spread[:found] = basis[:, :found], sizes[:found] / len(rows) ** 0.5

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) @ self.basis / self.spread.clamp_min(1e-12)

    def restore(self, scores: Tensor) -> Tensor:
        return (scores * self.spread) @ self.basis.T + self.mean

    def fit_blur(self, differences: Tensor, share: float, count: int) -> None:
        """From whitened differences (m, components) between like bodies of different people.

        Blurred rows have the unbiased covariance of the `count` rows that were fitted.
        """
        variances, traits = torch.linalg.eigh(differences.T @ differences / (2 * len(differences)))
        redrawn = share * variances.clamp(0, 1)
        self.traits.copy_(traits)
        self.redrawn.copy_(redrawn.sqrt())
        self.kept.copy_((count / (count - 1) - redrawn).sqrt())

    def blur(self, scores: Tensor) -> Tensor:
        """Redraws part of what tells people apart, and little of what tells poses apart."""
        turned = scores @ self.traits
        return (self.kept * turned + self.redrawn * torch.randn_like(turned)) @ self.traits.T


def nearest_strangers(poses: Tensor, people: Ints) -> tuple[Tensor, Tensor]:
    """Some rows of poses (n, d), and for each the nearest of another person, or if there is none, another row."""
    labels = torch.as_tensor(people if np.ptp(people) else np.arange(len(people)), device=poses.device)
    rows = torch.arange(0, len(poses), 1 + len(poses) // PROBES, device=poses.device)
    return rows, torch.cdist(poses[rows], poses).masked_fill_(labels[rows, None] == labels, torch.inf).argmin(1)
