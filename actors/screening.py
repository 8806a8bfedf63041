"""Screening one piece of a pool."""

from bodysmith.actors.worker import opened
from bodysmith.formats.pools import SUFFIX, Pool, write_tables
from bodysmith.store.stage import Stage
from bodysmith.study.run import Run
from bodysmith.study.screening import screen_piece


def screen(run: Run, pool: Pool, stage: Stage, shard: int) -> None:
    run, piece = opened(run), pool.pieces[shard]
    space = run.stamped_space(pool.stamp, piece.file)
    write_tables(stage.shard(shard, SUFFIX), screen_piece(run.verifier, space, piece))
