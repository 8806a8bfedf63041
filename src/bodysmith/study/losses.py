"""What became of the samples that `generate` drew."""

from dataclasses import dataclass, field

import numpy as np

from bodysmith.arrays import Ints
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage
from bodysmith.study.drawing import REASONS, count_reasons

FOLDER = "_dropped"  # in a pool: for each shard, the ids that were dropped for one of REASONS


@dataclass
class Losses:
    """Whatever was drawn, and is neither kept nor `dropped`, failed the 12 features."""

    drawn: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=lambda: dict.fromkeys(REASONS, 0))

    def add(self, drawn: int, kept: int, dropped: Ints) -> None:
        """`dropped` is as in `Kept`."""
        self.drawn, self.kept = self.drawn + drawn, self.kept + kept
        for reason, count in zip(REASONS, count_reasons(dropped).tolist(), strict=True):
            self.dropped[reason] += count

    @property
    def acceptance(self) -> float:
        """By the 12 features, of the samples that came before them."""
        missed = self.dropped["measurements"]
        return (self.kept + sum(self.dropped.values()) - missed) / max(1, self.drawn - missed)


def write_dropped(stage: Stage, shard: int, dropped: list[Ints]) -> None:
    _file(stage, shard).write_arrays({"dropped": np.concatenate([np.empty((0, 2), np.int64), *dropped])})


def read_dropped(stage: Stage, shard: int) -> Ints:
    return _file(stage, shard).read_arrays()["dropped"]


def _file(stage: Stage, shard: int) -> Location:
    return stage.folder / FOLDER / stage.shard(shard, ".npz").name
