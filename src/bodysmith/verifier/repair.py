"""The shortest move that brings a candidate inside the verifier's limits, by sequential quadratic programming."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from bodysmith.arrays import Floats, Ints
from bodysmith.verifier.verdicts import Calibration

# Of candidates' rows (m,) and some moves for each (m, p, size), the features (m, p, k) that they then have.
Moved = Callable[[Ints, Floats], Floats]

AIM, ENOUGH = 0.995, 0.998  # of the limit on |z|, so that a repaired body passes again after export
PROBE = 0.1  # millimetres, for finite differences
STRIDE = 15  # millimetres: the longest step
SETTLED = 0.03  # a step this short beside the whole move changes its length by less than a part in a thousand
STEPS, LAST_STEPS = 30, 6  # the last ones seek only to get inside


@np.errstate(all="ignore")
def least_moves(moved: Moved, count: int, size: int, rule: Calibration) -> Floats:
    """For `count` candidates, the moves (count, size) of least norm; NaN where none was found.

    A move's norm must be the distance in millimetres.
    """
    moves, best = np.zeros((count, size)), np.full((count, size), np.nan)
    pulls, steps, rows = np.ones(count), np.full((count, size), np.inf), np.arange(count)
    probes = PROBE * np.eye(size + 1, size, -1)
    for done in range(STEPS):
        z = (moved(rows, moves[rows, None] + probes) - rule.mean) / rule.sigma
        inside, lengths = np.abs(z[:, 0]).max(1) <= ENOUGH * rule.limit, np.linalg.norm(moves[rows], axis=1)
        shorter = rows[inside & ~(np.linalg.norm(best[rows], axis=1) <= lengths)]
        best[shorter] = moves[shorter]
        ending = done >= STEPS - LAST_STEPS
        settled = inside & (ending | (np.linalg.norm(steps[rows], axis=1) <= SETTLED * lengths + PROBE / 2))
        going = ~settled & np.isfinite(z).all((1, 2))
        rows, z = rows[going], z[going]
        if not len(rows):
            break
        # Step back towards the candidate, and from there to the nearest point within the linearised limits.
        slopes, back = (z[:, 1:] - z[:, :1]) / PROBE, -moves[rows] * pulls[rows, None] * (not ending)
        step = back + np.array(
            [_project(*each, AIM * rule.limit) for each in zip(z[:, 0] + np.vecmat(back, slopes), slopes, strict=True)]
        )
        step *= np.minimum(1, STRIDE / np.linalg.norm(step, axis=1, keepdims=True))
        # The limits' curvature is not modelled. Where it makes the steps swing, they are damped.
        swings = np.vecdot(step, steps[rows]) < -0.5 * np.vecdot(steps[rows], steps[rows])
        pulls[rows[swings]] /= 2
        moves[rows], steps[rows] = moves[rows] + step, step
    return best


def whiten(directions: Floats, ridge: float) -> Floats:
    """Blends (size, size) of displacements (size, V, 3) that each move a body by a millimetre, root mean square,
    and are square to one another. Using a whole direction costs at least `ridge` millimetres.
    """
    rows = directions.reshape(len(directions), -1)
    energies, vectors = np.linalg.eigh((rows @ rows.T).astype(np.float64) * 1e6 / directions.shape[1])
    return np.asarray((vectors / np.sqrt(energies.clip(0) + ridge**2)).T)


def _project(z: Floats, slopes: Floats, limit: float) -> Floats:
    """The shortest x (size,) with |z + x @ slopes| <= limit: Lawson and Hanson's least-distance programming.

    Where there is none, the step leads nowhere, and the candidate stays unrepaired.
    """
    scale = np.linalg.norm(slopes, axis=0) + 1e-9
    system = np.vstack([np.hstack([slopes, -slopes]), np.concatenate([-limit - z, z - limit]) / STRIDE]) / np.tile(
        scale, 2
    )
    residual = system @ nnls(system, np.eye(len(system))[-1], maxiter=1000)[0]
    return np.asarray(STRIDE * residual[:-1] / max(1 - residual[-1], 1e-9))
