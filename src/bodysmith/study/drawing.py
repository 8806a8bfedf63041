"""New bodies from a finished run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError
from bodysmith.generators.generator import BLOCK, Generator
from bodysmith.metrics.likeness import find_copies
from bodysmith.study.run import Run

MARGIN = 1e-3  # of |z|: rounding on export cannot carry a kept body over the limit
PATIENCE = 100  # blocks in a row without a body to keep


@dataclass(frozen=True)
class Drawn:
    ids: Ints  # (m,) positions among the seed's raw samples
    codes: Floats  # (m, d)


def draw_raw(generator: Generator, seed: int, wanted: int) -> Iterator[Drawn]:
    for block in range(-(-wanted // BLOCK)):
        ids, codes = generator.draw(seed, block)
        yield Drawn(ids[ids < wanted], codes[ids < wanted])


def draw_screened(run: Run, generator: Generator, seed: int, wanted: int) -> Iterator[Drawn]:
    """The first `wanted` samples that pass the verifier and copy no training body."""
    projected, last_kept = run.projected(generator.space), -1
    for block in count():
        ids, codes = generator.draw(seed, block)
        z = run.verifier.judge_codes(generator.space, codes).z
        rows = np.flatnonzero(np.abs(z) <= run.verifier.calibration.limit - MARGIN)
        rows = rows[~find_copies(run.score_codes(generator.space, codes[rows]), projected, run.real)][:wanted]
        if len(rows):
            yield Drawn(ids[rows], codes[rows])
            wanted, last_kept = wanted - len(rows), block
        if not wanted:
            return
        if block - last_kept >= PATIENCE:
            raise InputError(
                f"{run.folder}: {PATIENCE * BLOCK:,} samples in a row were rejected or copied a training body; "
                "try another --arm"
            )


def regroup(blocks: Iterable[Drawn], size: int) -> Iterator[Drawn]:
    """The same rows, `size` at a time."""
    waiting: list[Drawn] = []
    rows = 0
    for block in blocks:
        waiting.append(block)
        rows += len(block.ids)
        while rows >= size:
            joined = _join(waiting)
            yield Drawn(joined.ids[:size], joined.codes[:size])
            waiting, rows = [Drawn(joined.ids[size:], joined.codes[size:])], rows - size
    if rows:
        yield _join(waiting)


def _join(blocks: list[Drawn]) -> Drawn:
    return Drawn(np.concatenate([each.ids for each in blocks]), np.concatenate([each.codes for each in blocks]))
