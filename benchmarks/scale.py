"""Large pools and large distance matrices, through the command line, on every core.

python benchmarks/scale.py RUN SCRATCH [pools] [ray] [distances]

Memory is the peak of the summed proportional set sizes of the job and all of Ray's processes.
"""

import os
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from timing import watch

from bodysmith.actors.drawing import draw
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage
from bodysmith.study.request import Request
from bodysmith.study.run import load_run

CANDIDATES = 50_000_000


def bodysmith(label: str, *arguments: object) -> float:
    took, peak = watch(["bodysmith", *map(str, arguments)])
    print(f"{label}: {took:.0f} s, {peak:.2f} GiB", flush=True)
    return took


def pool(run: str, out: Path, candidates: int, workers: int) -> float:
    options = "--arm", "gpca", "--candidates", candidates, "--no-surface", "--address", "local", "--workers", workers
    took = bodysmith(f"{candidates:,} candidates, {workers} workers", "generate", run, *options, "--out", out)
    shutil.rmtree(out)
    return took


def plain_loop(run: str, out: Path, candidates: int, workers: int) -> float:
    """The same shards from a pool of processes, without Ray."""
    request = Request(load_run(run), "gpca", 0, candidates, counts_candidates=True, screened=True)
    os.environ["OMP_NUM_THREADS"] = "1"
    started = time.perf_counter()
    with ProcessPoolExecutor(workers, get_context("spawn")) as processes:
        list(
            processes.map(
                partial(draw, request, Stage(Location.of(out), "")), range(-(-candidates // request.shard_size))
            )
        )
    took = time.perf_counter() - started
    shutil.rmtree(out)
    print(f"{candidates:,} candidates, plain loop on {workers} cores: {took:.0f} s", flush=True)
    return took


def coarse_bodies(file: Path, count: int = 45_000, faces: int = 1_000) -> None:
    """Blends of neighbouring frames of the sample set, on a decimated mesh."""
    import igl

    from bodysmith.body.model import open_body
    from bodysmith.datasets.sample import sample_set

    body = open_body()
    _, triangles, _, kept = igl.qslim(body.template.astype(float), body.faces.astype(np.int64), faces)
    frames = np.concatenate([block[:, kept] for block in sample_set().blocks()])
    times = np.linspace(0, len(frames) - 1, count, endpoint=False)
    before, share = times.astype(int), (times % 1).astype(np.float32)[:, None, None]
    vertices = (1 - share) * frames[before] + share * frames[before + 1]
    np.savez(file, vertices=vertices, faces=triangles, names=np.arange(count).astype(str))


def main() -> None:
    run, scratch, parts = sys.argv[1], Path(sys.argv[2]), sys.argv[3:] or ["pools", "ray", "distances"]
    scratch.mkdir(parents=True, exist_ok=True)
    cores = len(os.sched_getaffinity(0))
    if "pools" in parts:
        small, large = (pool(run, scratch / "pool", count, cores) for count in (10_000_000, 100_000_000))
        print(f"ten times the pool takes {large / small:.1f} times as long")
    if "ray" in parts:
        one, two = (pool(run, scratch / "pool", CANDIDATES, workers) for workers in (1, 2))
        plain = plain_loop(run, scratch / "pool", CANDIDATES, 2)
        print(
            f"two workers: {one / two:.2f} times one, and {plain / two:.0%} of the plain loop's rate, start-up included"
        )
    if "distances" in parts:
        coarse_bodies(scratch / "coarse.npz")
        bodysmith(
            "distances and modes, 45,000 bodies", "distances", scratch / "coarse.npz", "--out", scratch / "distances"
        )
        shutil.rmtree(scratch / "distances")


if __name__ == "__main__":
    main()
