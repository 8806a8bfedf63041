"""What the training bodies alone say of a body's surface and size: the verifier's two last stages, and their tape."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bodysmith.anthropometry.measurements import MEASUREMENTS, Tape
from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError
from bodysmith.geometry.burial import buried_shares
from bodysmith.store.location import Location
from bodysmith.store.records import read_record, write_record
from bodysmith.study.run import Run

SURFACE_STAGES = ("strain", "intersection")
SURFACE_FIGURES = ("shape_strain", "cut_faces", "buried_volume")  # the first stage's, and the second's two
# A limit is ROOM times what 99% of the training bodies keep under, and at least its floor: a few people in a few
# poses understate what others do.
ROOM = np.array([1.4, 2.0, 1.5])
FLOORS = np.array([0.1, 0.02, 0.008])
SURFACE_BODIES, TAPE_BODIES = 500, 5_000  # at most


@dataclass(frozen=True)
class Limits:
    surface: Floats  # (3,) the most of each of SURFACE_FIGURES
    measurements: Floats  # (n, 14) of the training bodies


def write_limits(run: Run) -> None:
    write_record(_file(run), calibrate_limits(run))


def calibrate_limits(run: Run) -> Limits:
    from bodysmith.body.supervision import supervision_rows  # slow to import

    some, many = (run.bodies.select(supervision_rows(run.bodies, most)) for most in (SURFACE_BODIES, TAPE_BODIES))
    figures = np.concatenate([judge_surfaces(run, block, np.full(3, np.inf))[1] for block in some.blocks()])
    measurements = np.empty((0, len(MEASUREMENTS)))
    with suppress(InputError):  # a mesh that is too coarse for a tape is still fit for the study
        measurements = np.concatenate(list(map(Tape(run.rig).measure, many.blocks())))
    surface = np.maximum(ROOM * np.quantile(figures, 0.99, axis=0), FLOORS)
    return Limits(surface, measurements[(measurements > 0).all(1)])


def read_limits(run: Run) -> Limits:
    return read_record(_file(run), Limits) if _file(run).is_file() else calibrate_limits(run)


def judge_surfaces(run: Run, vertices: Floats, limits: Floats) -> tuple[Ints, Floats]:
    """For finite vertices (n, V, 3): the first of SURFACE_STAGES that each fails, or -1, and SURFACE_FIGURES (n, 3).

    A figure is NaN if an earlier one has already failed the body.
    """
    figures = np.full((len(vertices), len(SURFACE_FIGURES)), np.nan)
    for body, found in zip(np.ascontiguousarray(vertices, np.float32)[:, None], figures, strict=True):
        stretches = run.strain.log_ratios(body)
        found[0] = np.abs(stretches - stretches.mean()).mean()  # a tall body is not a strained one
        if found[0] <= limits[0]:
            found[1] = run.intersector(body).mean()
        if found[1] <= limits[1]:
            found[2] = buried_shares(body, run.rig.faces)[0] if found[1] else 0
    within = figures <= limits
    return np.where(within.all(1), -1, within[:, 0]), figures


def _file(run: Run) -> Location:
    return run.stage("score-real").folder / "limits.npz"
