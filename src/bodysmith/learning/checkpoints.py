"""A training's checkpoint and progress, kept in its stage until the model is written."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bodysmith.arrays import Arrays
from bodysmith.store.stage import Stage

if TYPE_CHECKING:
    from bodysmith.learning.loop import Progress

CHECKPOINT, PROGRESS = "checkpoint.npz", "progress.json"
SECONDS = 10  # between checkpoints, at least


@dataclass
class Checkpoints:
    stage: Stage
    writes: bool = True  # of several workers that train one model, only the first does
    saved_at: float = field(default_factory=time.monotonic)

    def state(self) -> Arrays | None:
        """For the training loop to resume from."""
        file = self.stage.folder / CHECKPOINT
        return file.read_arrays() if file.is_file() else None

    def report(self, progress: "Progress") -> None:
        """For the training loop to call."""
        if not self.writes:
            return
        (self.stage.folder / PROGRESS).write_json({"step": progress.step, "loss": progress.losses[-1]})
        if time.monotonic() - self.saved_at > SECONDS:
            (self.stage.folder / CHECKPOINT).write_arrays(progress.state())
            self.saved_at = time.monotonic()

    def steps_done(self) -> int:
        file = self.stage.folder / PROGRESS
        return int(file.read_json()["step"]) if file.is_file() else 0

    def discard(self) -> None:
        (self.stage.folder / CHECKPOINT).remove()
