"""How long a study will take, from a timed slice of each kind of work that can be slow."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from bodysmith.body.model import open_body
from bodysmith.geometry.bodies import Bodies
from bodysmith.registration.sphere import grid_blend
from bodysmith.settings import Diffusion, Settings
from bodysmith.study.arms import Arm
from bodysmith.verifier.hulls import Hulls

SLICE = 128  # samples
STRAY = np.array([1.05, 1.0, 1.1])  # how a typical candidate differs from the template, for timing its labels


def is_slow(settings: Settings) -> bool:
    return settings.diffusion.network == "unet" or settings.verifier.volumes == "hulls"


def estimate_seconds(settings: Settings, arms: Sequence[Arm], training: Bodies) -> dict[str, float]:
    """Seconds on one core for one seed's U-Nets and hulls. It leaves out all else, and any drawing beyond the pools."""
    pools, seconds = settings.pools, {}
    diffusions = [arm for arm in arms if arm.network == "diffusion"]
    with threadpool_limits(1):
        if settings.diffusion.network == "unet":
            step, sample = time_unet(settings.diffusion, settings.shape.components)
            rows = [len(training) + pools.augmentation * bool(arm.source) for arm in diffusions]
            seconds["training"] = step * sum(settings.diffusion.for_rows(count).steps for count in rows)
            seconds["sampling"] = sample * pools.neural * len(diffusions)
        if settings.verifier.volumes == "hulls":
            candidates = len(training) + sum(getattr(pools, arm.pool) for arm in arms)
            seconds["screening"] = candidates * time_hulls(settings.shape.grid)
    return seconds


def describe_cost(seconds: dict[str, float], seeds: int) -> str:
    parts = ", ".join(f"{name} {_span(seeds * each)}" for name, each in seconds.items())
    return (
        f"Estimate: at least {_span(seeds * sum(seconds.values()))} on one core like this one ({parts}). "
        "More cores or a GPU shorten it, and the same command resumes it."
    )


def time_unet(settings: Diffusion, dimension: int) -> tuple[float, float]:
    """Seconds for a training step, and for drawing one sample."""
    import torch

    from bodysmith.generators.unet import UNet
    from bodysmith.learning.ddpm import BETAS

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.random.fork_rng(devices=[]):
        network = UNet(settings, dimension)
        step = _least(lambda: network.loss(torch.randn(settings.batch, dimension), 0).backward())
        with torch.inference_mode():
            call = _least(lambda: network(torch.randn(SLICE, dimension), torch.zeros(1)))
    torch.set_num_threads(threads)
    return step * settings.parts, call * len(BETAS) / SLICE


def time_hulls(grid: int) -> float:
    """Seconds to label one surface and take its hulls."""
    body = open_body()
    points = grid_blend(body.template, body.faces, grid, "balanced") @ body.template if grid else body.template
    hulls = Hulls(points, body.template)
    return _least(lambda: hulls.volumes(points * STRAY))


def _least(work: Callable[[], object]) -> float:
    """In processor time, over three calls, the first of which also warms up."""
    marks = [time.process_time()]
    for _ in range(3):
        work()
        marks.append(time.process_time())
    return float(np.diff(marks).min())


def _span(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.1f} minutes"
