"""What became of one scan."""

from dataclasses import dataclass, field

import numpy as np

from bodysmith.arrays import Arrays, Floats, Pixels, Strings
from bodysmith.registration.quality import Quality


@dataclass(frozen=True)
class Outcome:
    quality: Quality  # its `doubt` is also the cause of a failure
    picture: Pixels = field(default_factory=lambda: np.empty(0, np.uint8))  # the bytes of a PNG file, if it was read
    vertices: Floats = field(default_factory=lambda: np.empty((0, 3), np.float32))  # (V, 3) metres, upright
    to_input: Floats = field(default_factory=lambda: np.eye(4))  # back to the coordinates of the scan's file

    @staticmethod
    def failure(cause: str) -> "Outcome":
        return Outcome(Quality(np.nan, np.nan, np.nan, " ".join(cause.split())))

    @property
    def status(self) -> str:
        return "failed" if not len(self.vertices) else "doubtful" if self.quality.doubt else "registered"


def outcomes_to_columns(names: Strings, outcomes: list[Outcome]) -> Arrays:
    """A table with a row for each scan."""
    qualities = [outcome.quality for outcome in outcomes]
    return {
        "name": names,
        "status": np.array([outcome.status for outcome in outcomes], str),
        "error_mm": np.array([1000 * quality.error for quality in qualities]).round(2),
        "missed": np.array([quality.missed for quality in qualities]).round(4),
        "filled": np.array([quality.filled for quality in qualities]).round(4),
        "cause": np.array([quality.doubt for quality in qualities], str),
    }
