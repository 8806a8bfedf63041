"""Screening or scoring one piece of a pool."""

from bodysmith.actors.worker import opened
from bodysmith.formats.pools import SUFFIX, Pool, write_tables
from bodysmith.store.stage import Stage
from bodysmith.study.run import Run
from bodysmith.study.screening import screen_piece
from bodysmith.study.tally import Tally, tally_piece


def screen(run: Run, pool: Pool, stage: Stage, shard: int) -> None:
    run, piece = opened(run), pool.pieces[shard]
    space = run.stamped_space(pool.stamp, piece.file)
    write_tables(stage.shard(shard, SUFFIX), screen_piece(run.verifier, space, piece))


def tally(run: Run, pool: Pool, shard: int) -> Tally:
    run, piece = opened(run), pool.pieces[shard]
    return tally_piece(run, run.stamped_space(pool.stamp, piece.file), piece)
