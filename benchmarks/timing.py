"""What the benchmarks share: one core, and the best of a few repeats in processor time."""

import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    best = float("inf")
    with threadpool_limits(1):
        for _ in range(repeats):
            started = time.process_time()
            work()
            best = min(best, time.process_time() - started)
    return best
