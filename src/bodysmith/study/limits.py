"""What `generate` and `screen` need to know of the training bodies. It is worked out once, with their score."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bodysmith.anthropometry.measurements import MEASUREMENTS, Tape
from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError
from bodysmith.metrics.surface import SurfaceGauge, calibrate_surface
from bodysmith.store.location import Location
from bodysmith.store.records import read_record, write_record
from bodysmith.study.run import Run

SURFACE_BODIES, TAPE_BODIES = 500, 5_000  # at most


@dataclass(frozen=True)
class Limits:
    surface: Floats  # (3,) the most of each of SURFACE_FIGURES
    measurements: Floats  # (n, 14) of the training bodies


def write_limits(run: Run) -> None:
    from bodysmith.body.supervision import supervision_rows  # slow to import

    some, many = (run.bodies.select(supervision_rows(run.bodies, most)) for most in (SURFACE_BODIES, TAPE_BODIES))
    measurements = np.empty((0, len(MEASUREMENTS)))
    with suppress(InputError):  # a mesh that is too coarse for a tape is still fit for the study
        measurements = np.concatenate(list(map(Tape(run.rig).measure, many.blocks())))
    surface = calibrate_surface(SurfaceGauge(run.strain, run.intersector), some)
    write_record(_file(run), Limits(surface, measurements[(measurements > 0).all(1)]))


def read_limits(run: Run) -> Limits:
    return read_record(_file(run), Limits)


def judge_surfaces(run: Run, vertices: Floats, limits: Floats) -> tuple[Ints, Floats]:
    return SurfaceGauge(run.strain, run.intersector).judge(vertices, limits)


def _file(run: Run) -> Location:
    return run.stage("score-real").folder / "limits.npz"
