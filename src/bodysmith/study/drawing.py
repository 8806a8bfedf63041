"""New bodies from a finished run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError
from bodysmith.generators.generator import BLOCK, Generator
from bodysmith.metrics.likeness import find_copies
from bodysmith.study.run import Run

MARGIN = 1e-3  # of |z|: rounding on export cannot carry a kept body over the limit
PATIENCE = 50_000  # samples in a row without a body to keep
SPAN_NUMBERS = 1 << 20  # of codes that are drawn and screened together, at most


@dataclass(frozen=True)
class Drawn:
    ids: Ints  # (m,) positions among the seed's raw samples
    codes: Floats  # (m, d)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | Ints) -> "Drawn":
        return Drawn(self.ids[rows], self.codes[rows])


@dataclass(frozen=True)
class Source:
    """One seed's endless series of samples. If `screened`, less those that fail or copy a training body."""

    run: Run
    generator: Generator
    seed: int
    screened: bool

    def between(self, start: int, stop: int) -> Iterator[Drawn]:
        """Those with ids from `start`, a multiple of BLOCK, up to `stop`."""
        span = BLOCK * max(1, SPAN_NUMBERS // (BLOCK * self.generator.space.dimension))
        for first in range(start, stop, span):
            blocks = range(first // BLOCK, -(-min(first + span, stop) // BLOCK))
            drawn = _join([Drawn(*self.generator.draw(self.seed, block)) for block in blocks])[: stop - first]
            yield self._screen(drawn) if self.screened else drawn

    def first(self, wanted: int) -> Iterator[Drawn]:
        """The first `wanted`, in groups that are never empty."""
        start, kept, last_kept = 0, 0, 0
        while True:
            # Draw what the rate so far says is needed, so that a few bodies come quickly and many cheaply.
            needed = (wanted - kept) * (start + 1) // (kept + 1)
            stop = start + BLOCK * -(-min(needed, PATIENCE) // BLOCK)
            for drawn in filter(len, self.between(start, stop)):
                yield drawn[: wanted - kept]
                kept, last_kept = kept + len(drawn), int(drawn.ids[-1])
                if kept >= wanted:
                    return
            start = stop
            if start - last_kept >= PATIENCE:
                raise barren(self.run)

    def _screen(self, drawn: Drawn) -> Drawn:
        run, space = self.run, self.generator.space
        z = run.verifier.judge_codes(space, drawn.codes).z
        passed = drawn[np.flatnonzero(np.abs(z) <= run.verifier.calibration.limit - MARGIN)]
        copies = find_copies(run.score_codes(space, passed.codes), run.projected(space), run.real)
        return passed[np.flatnonzero(~copies)]


def barren(run: Run) -> InputError:
    return InputError(
        f"{run.folder}: {PATIENCE:,} samples in a row were rejected or copied a training body; try another --arm"
    )


def regroup(groups: Iterable[Drawn], size: int) -> Iterator[Drawn]:
    """The same rows, `size` at a time."""
    waiting: list[Drawn] = []
    for group in groups:
        waiting.append(group)
        if sum(map(len, waiting)) >= size:
            joined = _join(waiting)
            whole = len(joined) - len(joined) % size
            yield from (joined[start : start + size] for start in range(0, whole, size))
            waiting = [joined[whole:]]
    if sum(map(len, waiting)):
        yield _join(waiting)


def _join(groups: list[Drawn]) -> Drawn:
    return Drawn(np.concatenate([each.ids for each in groups]), np.concatenate([each.codes for each in groups]))
