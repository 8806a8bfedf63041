"""Drawing and screening one shard of a pool, and storing what is kept."""

from dataclasses import replace

from bodysmith.actors.worker import device, opened
from bodysmith.formats.pools import SUFFIX, codes_to_table, write_tables
from bodysmith.store.stage import Stage
from bodysmith.study.request import Request


def draw(request: Request, stage: Stage, shard: int) -> None:
    source = replace(request, run=opened(request.run)).source(device())
    start, stop = shard * request.shard_size, (shard + 1) * request.shard_size
    groups = source.between(start, min(stop, request.count) if request.counts_candidates else stop)
    stamp = source.generator.space.fingerprint
    write_tables(stage.shard(shard, SUFFIX), (codes_to_table(group.ids, group.codes, stamp) for group in groups))
