"""The joint-aware representation (section 3.2 of the JADE paper), which both autoencoders offer."""

from dataclasses import dataclass
from typing import Protocol

from bodysmith.arrays import Floats


@dataclass(frozen=True)
class Latents:
    extrinsics: Floats  # E (n, 24, 3): joint positions relative to the pelvis, metres
    intrinsics: Floats  # H (n, 24, D): each joint's features


class Autoencoder(Protocol):
    def encode(self, vertices: Floats) -> Latents:
        """For vertices (n, V, 3) that are aligned to the run's template and then centred on the pelvis."""

    def decode(self, latents: Latents) -> Floats:
        """Vertices (n, V, 3), centred on the pelvis."""
