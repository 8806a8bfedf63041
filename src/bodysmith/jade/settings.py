"""Every setting of `jade train`. The defaults are the `default` preset; other presets list their differences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bodysmith.jade.published_settings import Published
from bodysmith.settings import Pools, Settings, Shape, Training, Verification, apply_preset, bounded, one_of

POOLS = Pools(neural=6_000, scored=4_000)  # each sample is decoded to be judged, and its code is 12 KB


@dataclass(frozen=True)
class Skinning:
    """The skinning-aware autoencoder."""

    features: int = bounded(128, 4, 1024)  # of each joint: three for its turn, the rest for its surface
    bodies: int = bounded(1_500, 2)  # it is fitted to at most this many, equally many of each person
    turn_ridge: float = bounded(3e-4, 1e-8)  # on predicting each part's turn from the joints
    corrective_ridge: float = bounded(1e-3, 1e-8)  # on predicting the surface from the turns


@dataclass(frozen=True)
class Cascade(Training):
    """Both diffusions. `paper` is a transformer and a DiT, with 1,000 DDPM steps; `fast` is two MLPs with EDM's."""

    steps: int = bounded(6_000, 1)
    method: str = one_of("fast", "paper")
    batch: int = bounded(128, 1)
    learning_rate: float = bounded(3e-3, 1e-8, 1)
    width: int = bounded(256, 32)
    depth: int = bounded(3, 1)
    sampler_steps: int = bounded(24, 2)  # fast only, as are the next two
    components: int = bounded(96, 1)  # of H, that the second diffusion draws
    smoothing: float = bounded(0.3, 0, 1)  # the share of a person's own traits that is redrawn in each batch


@dataclass(frozen=True)
class JadeSettings:
    shape: Shape = field(default_factory=Shape)
    verifier: Verification = field(default_factory=Verification)
    pools: Pools = POOLS
    autoencoder: str = one_of("skinning", "published")  # names the section that describes it
    skinning: Skinning = Skinning()
    published: Published = field(default_factory=Published)
    cascade: Cascade = Cascade()

    @property
    def reference(self) -> Settings:
        """What a Run holds: the settings of the stages that a JADE model shares with the main job."""
        return Settings(shape=self.shape, verifier=self.verifier, pools=self.pools)


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "quick": {
        "verifier": {"supervision": 40},
        "pools": {"neural": 2_000, "scored": 1_000},
        "skinning": {"bodies": 500},
        "cascade": {"steps": 2_500, "width": 192, "learning_rate": 4e-3, "sampler_steps": 16},
    },
    "paper": {
        "verifier": {"floors": 0},
        "pools": {"neural": 2_000, "scored": 500, "overdraw": 1},
        "autoencoder": "published",
        "cascade": {
            "method": "paper",
            "steps": 200_000,
            "batch": 256,
            "width": 128,
            "depth": 4,
            "learning_rate": 2e-4,
            "schedule": "constant",
            "ema": 0.9999,
        },
    },
}


def resolve(preset: str, overrides: Mapping[str, Any] | None = None) -> JadeSettings:
    """A preset with some settings changed."""
    return apply_preset(JadeSettings(), PRESETS, preset, overrides)
