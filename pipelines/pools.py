"""A Parquet pool of any size, drawn and screened shard by shard."""

import time
from functools import partial

from bodysmith.actors import drawing as actors
from bodysmith.formats.pools import KIND, SUFFIX, count_rows, truncate
from bodysmith.generators.generator import BLOCK
from bodysmith.pipelines.cluster import map_shards
from bodysmith.pipelines.job import working_in
from bodysmith.store.location import Location
from bodysmith.store.ownership import MARKER, claim_folder
from bodysmith.store.stage import Stage
from bodysmith.study.drawing import PATIENCE, barren
from bodysmith.study.request import Request

SMALL_SECONDS = 15  # of work on one core, below which Ray would cost more than it saves


def write_pool(request: Request, folder: Location, overwrite: bool, address: str | None) -> tuple[int, int]:
    """Returns the number of rows stored, and of raw samples drawn."""
    small = _seconds(request) < SMALL_SECONDS
    with claim_folder(folder, KIND, request.fingerprint, own=r"\d+\.parquet", overwrite=overwrite) as stage:
        if not stage.done or stage.missing(stage.summary()["shards"], SUFFIX):
            with working_in(folder, address, small=small, reads=[request.run.folder / MARKER]):
                _fill(request, stage)
        return stage.summary()["rows"], stage.summary()["drawn"]


def _fill(request: Request, stage: Stage) -> None:
    size, kept = request.shard_size, list[int]()
    shards = -(-request.candidates // size)
    while True:
        task = partial(actors.draw, request, stage)
        map_shards(
            f"drawing from {request.arm}", task, stage.missing(shards, SUFFIX), gpu=request.run.is_neural(request.arm)
        )
        kept += [count_rows(stage.shard(shard, SUFFIX)) for shard in range(len(kept), shards)]
        if request.counts_candidates:
            stage.finish(shards=shards, rows=sum(kept), drawn=request.count)
            return
        if sum(kept) >= request.count:
            break
        if not sum(kept) and shards * size >= PATIENCE:
            raise barren(request.run)
        shards += min(shards, -(-(request.count - sum(kept)) * shards // max(1, sum(kept))))
    while sum(kept[:-1]) >= request.count:
        kept.pop()
        stage.shard(len(kept), SUFFIX).remove()
    last_id = truncate(stage.shard(len(kept) - 1, SUFFIX), request.count - sum(kept[:-1]))
    stage.finish(shards=len(kept), rows=request.count, drawn=last_id + 1)


def _seconds(request: Request) -> float:
    """From one block's time, once everything is loaded."""
    if request.candidates <= 10 * BLOCK:
        return 0.0
    source = request.source()
    next(source.between(0, BLOCK))
    started = time.perf_counter()
    next(source.between(0, BLOCK))
    return (time.perf_counter() - started) * request.candidates / BLOCK
