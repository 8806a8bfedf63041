"""A Parquet pool of any size, drawn and screened shard by shard."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import pyarrow.parquet as pq

from bodysmith.actors import drawing as actors
from bodysmith.formats.pools import KIND, SUFFIX, count_rows, truncate
from bodysmith.generators.generator import BLOCK
from bodysmith.pipelines.cluster import map_shards
from bodysmith.pipelines.job import working_in
from bodysmith.pipelines.progress import tell
from bodysmith.store.location import Location
from bodysmith.store.ownership import MARKER, claim_folder
from bodysmith.store.stage import Stage
from bodysmith.study.losses import FOLDER, Losses, read_dropped
from bodysmith.study.request import Request, Workshop

SMALL_SECONDS = 15  # of work on one core, below which Ray would cost more than it saves
LONG_SECONDS = 600


def write_pool(workshop: Workshop, folder: Location, overwrite: bool, address: str | None) -> Losses:
    request = workshop.request
    seconds = _seconds(workshop)
    if seconds > LONG_SECONDS and request.surface:
        tell(f"This takes about {seconds / 60:,.0f} minutes of one core. --no-surface skips the slowest stages.")
    with claim_folder(folder, KIND, request.fingerprint, own=rf"\d+\.parquet|{FOLDER}", overwrite=overwrite) as stage:
        if not stage.done or stage.missing(stage.summary()["shards"], SUFFIX):
            with working_in(folder, address, small=seconds < SMALL_SECONDS, reads=[request.run.folder / MARKER]):
                shards = _draw_lots(request, stage) if request.sizes else _draw_series(request, stage)
                stage.finish(shards=len(shards), **asdict(_count(stage, shards)))
        summary = stage.summary()
        return Losses(summary["drawn"], summary["kept"], summary["dropped"])


def _draw_lots(request: Request, stage: Stage) -> list[range]:
    """A shard for each lot. Gives the ids that each shard drew, as does the next function."""
    _draw(request, stage, len(request.lots))
    return [range(lot.start, _last_id(stage.shard(shard, SUFFIX)) + 1) for shard, lot in enumerate(request.lots)]


def _last_id(file: Location) -> int:
    with file.reader() as stream:
        return int(pq.ParquetFile(stream).read(["id"])["id"][-1].as_py())


def _draw_series(request: Request, stage: Stage) -> list[range]:
    size, kept, stop = request.shard_size, list[int](), request.count
    shards = -(-request.candidates // size)
    while True:
        _draw(request, stage, shards)
        kept += [count_rows(stage.shard(shard, SUFFIX)) for shard in range(len(kept), shards)]
        if request.counts_candidates or sum(kept) >= request.count:
            break
        shards += min(shards, -(-(request.count - sum(kept)) * shards // max(1, sum(kept))))
    if not request.counts_candidates:
        while sum(kept[:-1]) >= request.count:
            kept.pop()
            stage.shard(len(kept), SUFFIX).remove()
        stop = truncate(stage.shard(len(kept) - 1, SUFFIX), request.count - sum(kept[:-1])) + 1
    return [range(start, min(start + size, stop)) for start in range(0, stop, size)]


def _draw(request: Request, stage: Stage, shards: int) -> None:
    task, gpu = partial(actors.draw, request, stage), request.run.is_neural(request.arm)
    map_shards(f"drawing from {request.arm}", task, stage.missing(shards, SUFFIX), gpu=gpu)


def _count(stage: Stage, shards: Sequence[range]) -> Losses:
    losses = Losses()
    for shard, ids in enumerate(shards):
        dropped = read_dropped(stage, shard)
        losses.add(len(ids), count_rows(stage.shard(shard, SUFFIX)), dropped[dropped[:, 0] < ids.stop])
    return losses


def _seconds(workshop: Workshop) -> float:
    """From one block's time, once everything is loaded. An arm that gives nothing fails here."""
    request, source = workshop.request, workshop.source(workshop.request.lots[0].size)
    if not request.counts_candidates:
        deque(source.first(1), 0)
    if request.candidates <= 10 * BLOCK:
        return 0.0
    deque(source.between(0, BLOCK // 5), 0)
    started = time.perf_counter()
    deque(source.between(0, BLOCK), 0)
    return (time.perf_counter() - started) * request.candidates / BLOCK
