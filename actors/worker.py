"""What a worker keeps between tasks."""

import sys
from functools import lru_cache

from bodysmith.generators.generator import Generator
from bodysmith.study.run import Run


def device() -> str:
    """The GPU if Ray gave this task one and torch can use it."""
    ray = sys.modules.get("ray")
    if not (ray and ray.is_initialized() and ray.get_gpu_ids()):
        return "cpu"
    import torch

    # Workers of one training on one node see each other's GPUs; torch's trainer makes each its own current.
    return f"cuda:{torch.cuda.current_device()}" if torch.cuda.is_available() else "cpu"


@lru_cache(maxsize=1)
def opened(run: Run) -> Run:
    """The first copy of this run that the worker was sent, which remembers what it has read."""
    return run


@lru_cache(maxsize=2)
def generator(run: Run, arm: str, on: str) -> Generator:
    return opened(run).generator(arm, on)
