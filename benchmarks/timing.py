"""Timing for the benchmarks. `python benchmarks/timing.py COMMAND...` gives any command's time and memory."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil
from threadpoolctl import threadpool_limits


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few repeats on one core, in processor time."""
    best = float("inf")
    with threadpool_limits(1):
        for _ in range(repeats):
            started = time.process_time()
            work()
            best = min(best, time.process_time() - started)
    return best


def watch(command: list[str]) -> tuple[float, float]:
    """A command's wall time in seconds, and the peak of its whole process tree's memory in GiB."""
    started, peak = time.perf_counter(), 0
    job = psutil.Popen(command)
    while job.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [job, *job.children(recursive=True)]))
        with suppress(psutil.TimeoutExpired):
            job.wait(2)
    if job.wait():
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, peak / 2**30


if __name__ == "__main__":
    print("{:.0f} s, {:.2f} GiB".format(*watch(sys.argv[1:])))
