"""What a worker keeps between tasks."""

import os
from functools import lru_cache

from bodysmith.generators.generator import Generator
from bodysmith.study.run import Run


def device() -> str:
    """The GPU if Ray gave this task one."""
    import ray

    return "cuda" if ray.get_gpu_ids() and os.environ.get("CUDA_VISIBLE_DEVICES") else "cpu"


@lru_cache(maxsize=1)
def opened(run: Run) -> Run:
    """The first copy of this run that the worker was sent, which remembers what it has read."""
    return run


@lru_cache(maxsize=2)
def generator(run: Run, arm: str, on: str) -> Generator:
    return opened(run).generator(arm, on)
