"""Every setting of a run. The defaults are the `default` preset; other presets list their differences."""

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from typing import Any, Self, TypeVar

from bodysmith.errors import InputError

Section = TypeVar("Section")
SMALLEST_GRID = 32


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """A number that must lie in [low, high]."""
    return field(default=default, metadata={"low": low, "high": high})


def one_of(*choices: str) -> Any:
    """A word, by default the first."""
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class Shape:
    grid: int = bounded(0, 0, 1024)  # the side of the sphere grid that bodies are resampled on; 0 keeps their vertices
    sphere_map: str = one_of("balanced", "conformal", "tutte")  # behind the grid
    components: int = bounded(25, 1, 64)  # of the global PCA, and at most this many in a mode
    modes: int = bounded(0, 0)  # 0: chosen from the distances
    mode_bodies: int = bounded(6_000, 2)  # modes are sought among at most this many, evenly spaced
    mode_variance: float = bounded(0.99, 0.01, 1)  # the share that a mode's basis keeps
    mode_rounds: int = bounded(0, 0)  # of elastic registration to each mode's own template
    refined_pairs: int = bounded(12, 0)  # on which the fast distances are compared with refined ones

    def __post_init__(self) -> None:
        if 0 < self.grid < SMALLEST_GRID:
            raise InputError(f"shape.grid must be 0, or at least {SMALLEST_GRID} for limbs to show, not {self.grid}")


@dataclass(frozen=True)
class Verification:
    supervision: int = bounded(120, 1)  # meshes that the open body is fitted to
    limit: float = bounded(3.0, 0.1)  # on |z|
    floors: float = bounded(1.0, 0)  # scales the floors on each feature's sigma; 0 is the paper's rule
    volumes: str = one_of("capped", "hulls")  # the paper's: labels from the closest triangle, then convex hulls
    reference: str = one_of("both", "projected")  # calibrate on the real bodies raw and projected, or projected alone
    validation: float = bounded(0.0, 0, 0.5)  # the share of them that is left out of calibration


@dataclass(frozen=True)
class Pools:
    gpca: int = bounded(100_000, 1)
    dpca: int = bounded(45_000, 1)
    neural: int = bounded(40_000, 1)
    augmentation: int = bounded(12_000, 1)  # accepted samples added to the real bodies
    scored: int = bounded(10_000, 2)  # accepted samples behind CP-AUC, the radii and the guards
    overdraw: int = bounded(10, 1)  # if too few pass, a neural arm draws at most this many times its size
    proposal_overdraw: int = bounded(100, 1)  # and a PCA arm, whose samples cost next to nothing


@dataclass(frozen=True)
class Training:
    steps: int = bounded(8_000, 1)
    batch: int = bounded(256, 1)
    parts: int = bounded(1, 1)  # batches a step, whose gradients are averaged; workers share them out
    learning_rate: float = bounded(2e-3, 1e-8, 1)
    schedule: str = one_of("cosine", "constant")  # of the learning rate, after the warm-up
    warm_up: float = bounded(0.02, 0, 1)  # of the steps
    beta2: float = bounded(0.99, 0, 0.99999)  # Adam's
    weight_decay: float = bounded(0.0, 0)
    ema: float = bounded(0.999, 0, 1)


@dataclass(frozen=True)
class Epochs(Training):
    """The training of a network on a set of codes."""

    epochs: int = bounded(0, 0)  # if not 0, a limit on the steps
    validation: float = bounded(0.0, 0, 0.5)  # the share of the rows that is only validated on, after each epoch
    keep: str = one_of("last", "best")  # the weights at the end, or those of the lowest validation loss

    @property
    def kind(self) -> str:
        """Of the network."""
        raise NotImplementedError

    def for_rows(self, count: int) -> Self:
        """The same, for a set of this size."""
        most = math.ceil(self.epochs * count * (1 - self.validation) / (self.batch * self.parts))
        return replace(self, steps=min(self.steps, most or self.steps))


@dataclass(frozen=True)
class Diffusion(Epochs):
    network: str = one_of("mlp", "unet")  # the paper's U-Net takes 1,000 DDPM steps, and has no `depth`
    epochs: int = bounded(1_000, 0)  # as in the paper: more steps on a few bodies would memorise them
    width: int = bounded(256, 2)
    depth: int = bounded(3, 1)
    sampler_steps: int = bounded(10, 2)

    @property
    def kind(self) -> str:
        return "unet" if self.network == "unet" else "diffusion"


@dataclass(frozen=True)
class Vae(Epochs):
    steps: int = bounded(12_000, 1)
    batch: int = bounded(128, 1)
    learning_rate: float = bounded(1e-3, 1e-8, 1)
    width: int = bounded(64, 1)
    latent: int = bounded(8, 1)

    @property
    def kind(self) -> str:
        return "vae"


@dataclass(frozen=True)
class Articulated:
    frames: int = bounded(800, 5)  # at most this many bodies are unposed, equally many of each person
    shapes: int = bounded(96, 1)  # numbers that say who it is
    flesh: int = bounded(64, 0)  # numbers for what a pose does beyond skinning, at most
    prior: float = bounded(1.1, 0)  # of the open body's own spread of shapes, at most; less if edges would strain
    fields: float = bounded(0.45, 0)  # smooth random changes of shape, as a share of the jitter control's
    feature_spread: float = bounded(0.7, 0.01)  # the most that shape spreads a verifier feature, in its sigmas
    neighbours: int = bounded(5, 1)  # scans in much the same pose, between which each limb is blended
    typical: float = bounded(0.5, 0, 1)  # the share of samples that vary only along what moves the surface most
    mirror: float = bounded(0.15, 0, 1)  # the share of samples that start from a scan's mirror image
    wobble: float = bounded(0.17, 0)  # the largest random turns, as a share of each joint's usual spread
    ease: float = bounded(0.45, 0, 1)  # how far bold poses may go back towards rest, if surfaces cut themselves
    trials: int = bounded(1_000, 1)  # samples on which `prior` and `ease` are set


@dataclass(frozen=True)
class Settings:
    """The main job."""

    arms: str = one_of("all", "paper")  # the paper's seven, and with `all` those that go beyond it
    shape: Shape = Shape()
    verifier: Verification = Verification()
    pools: Pools = Pools()
    vae: Vae = Vae()
    diffusion: Diffusion = Diffusion()
    articulated: Articulated = Articulated()
    articulated_diffusion: Diffusion = Diffusion(steps=3_000, learning_rate=3e-3)


PLAIN_ADAM = {  # for as many steps as the epochs take, on 80% of the rows
    "steps": 10**9,
    "batch": 128,
    "learning_rate": 1e-3,
    "schedule": "constant",
    "warm_up": 0,
    "beta2": 0.999,
    "ema": 0,
    "validation": 0.2,
}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "quick": {
        "shape": {"mode_bodies": 1_500, "refined_pairs": 4},
        "verifier": {"supervision": 40},
        "pools": {"gpca": 20_000, "dpca": 9_000, "neural": 6_000, "augmentation": 3_000, "scored": 2_000},
        "vae": {"steps": 2_000},
        "diffusion": {"steps": 2_500, "width": 128, "learning_rate": 4e-3},
        "articulated": {"frames": 300, "trials": 400},
        "articulated_diffusion": {"steps": 600},
    },
    "paper": {
        "arms": "paper",
        "shape": {"grid": 256, "modes": 6},
        "verifier": {"floors": 0, "volumes": "hulls", "reference": "projected", "validation": 0.2},
        "pools": {"overdraw": 3, "proposal_overdraw": 3},
        "vae": PLAIN_ADAM | {"epochs": 400},
        "diffusion": PLAIN_ADAM | {"network": "unet", "width": 128, "epochs": 1_000, "keep": "best"},
    },
}


def resolve(preset: str, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The main job's preset with some settings changed."""
    return apply_preset(Settings(), PRESETS, preset, overrides)


def apply_preset(
    defaults: Section, presets: Mapping[str, Mapping[str, Any]], preset: str, overrides: Mapping[str, Any] | None
) -> Section:
    if preset not in presets:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(presets)}")
    return override(override(defaults, presets[preset]), overrides or {})


def check_seed(seed: int) -> None:
    if not 0 <= seed < 1 << 63:
        raise InputError(f"the seed must be a whole number from 0 to 2^63 - 1, not {seed}")


def override(settings: Section, changes: Mapping[str, Any]) -> Section:
    """Applies changes that are nested, or named with dots as in {"diffusion.steps": 500}."""
    known = dict(flatten(asdict(settings)))  # type: ignore[call-overload]
    for name, value in flatten(changes):
        if name not in known:
            nearest = difflib.get_close_matches(name, known, 1, 0)[0]
            raise InputError(f"there is no setting {name!r}; did you mean {nearest!r}?")
        settings = _set(settings, name.split("."), value, name)
    return settings


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted names and their values."""
    for name, value in nested.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _set(section: Any, path: list[str], value: Any, name: str) -> Any:
    current = getattr(section, path[0])
    if is_dataclass(current):
        return replace(section, **{path[0]: _set(current, path[1:], value, name)})
    limits = next(each.metadata for each in fields(section) if each.name == path[0])
    if "choices" not in limits:
        value = _number(value, type(current), name, **limits)
    elif value not in limits["choices"]:
        raise InputError(f"{name} must be one of {', '.join(limits['choices'])}, not {value!r}")
    return replace(section, **{path[0]: value})


def _number(value: Any, kind: type, name: str, low: float, high: float) -> Any:
    try:
        number = float(value)
        if low <= number <= high and math.isfinite(number) and kind(number) == number:
            return kind(number)
    except (TypeError, ValueError):
        pass
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    raise InputError(f"{name} must be a {'whole ' if kind is int else ''}number {span}, not {value!r}")
