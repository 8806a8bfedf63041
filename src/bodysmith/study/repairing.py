"""Repairs of rejected candidates, as codes and as meshes. Distances are millimetres, root mean square over vertices."""

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.geometry.rigid import centroids
from bodysmith.geometry.space import Codec
from bodysmith.study.run import Run
from bodysmith.verifier.limbs import limb_changes
from bodysmith.verifier.repair import least_moves, whiten

AT_ONCE = 1_000  # global scores
WIDEST = 512  # numbers in a code, beyond which only those that change the limbs are moved
NUDGE = 0.02  # of a code's number or of a limb's change, to see what it does
RIDGE = 1.0  # millimetres: so that a number that hardly moves the body is not driven to an absurd value


def repair_codes(run: Run, space: Codec, codes: Floats) -> tuple[Floats, Floats]:
    """The repaired codes (n, d) and their distances (n,). Both are NaN for a code that could not be repaired."""
    repaired, distances = np.full_like(codes, np.nan), np.full(len(codes), np.nan)
    if space is run.space:
        millimetre = np.sqrt(len(run.rig.rest)) / 1000 * np.eye(space.dimension)  # the basis is orthonormal
        for start in range(0, len(codes), AT_ONCE):
            rows = slice(start, start + AT_ONCE)
            repaired[rows] = _move_codes(run, space, codes[rows], millimetre)
        return repaired, np.linalg.norm(repaired - codes, axis=1) / millimetre[0, 0]
    for row, code in enumerate(codes[:, None]):
        if np.isfinite(body := space.decode(code)).all():
            directions = _code_directions(run, space, body)
            effects = _centred(space.decode((code + NUDGE * directions).astype(np.float32)) - body) / NUDGE
            repaired[row] = _move_codes(run, space, code, whiten(effects, RIDGE) @ directions)[0]
            distances[row] = _distance(_centred(space.decode(repaired[row, None]) - body))
    return repaired, distances


def repair_mesh(run: Run, body: Floats) -> tuple[Floats, float]:
    """How much (CHANGES,) of each of `limb_changes` repairs a body (V, 3), and the distance; or NaN."""
    changes = limb_changes(run.rig, body)
    blends = whiten(np.nan_to_num(changes, posinf=0, neginf=0), RIDGE)

    def moved(_: Ints, moves: Floats) -> Floats:
        return run.verifier.mesh_features(body + np.tensordot((moves[0] @ blends).astype("f4"), changes, 1))[None]

    amounts = least_moves(moved, 1, len(changes), run.verifier.calibration)[0] @ blends
    return amounts, _distance(np.tensordot(amounts, changes, 1))


def _move_codes(run: Run, space: Codec, codes: Floats, directions: Floats) -> Floats:
    def moved(rows: Ints, moves: Floats) -> Floats:
        tried = (codes[rows, None] + moves @ directions).astype(np.float32).reshape(-1, space.dimension)
        return run.verifier.code_features(space, tried).reshape(*moves.shape[:2], -1)

    return np.asarray(codes + least_moves(moved, len(codes), len(directions), run.verifier.calibration) @ directions)


def _code_directions(run: Run, space: Codec, body: Floats) -> Floats:
    """Changes (k, d) of the code of a body (1, V, 3)."""
    if space.dimension <= WIDEST:
        return np.eye(space.dimension)
    return np.asarray(space.encode(body + NUDGE * limb_changes(run.rig, body[0])) - space.encode(body)) / NUDGE


def _centred(displacements: Floats) -> Floats:
    """A code does not say where its body stands."""
    return np.asarray(displacements - centroids(displacements)[:, None])


def _distance(displacements: Floats) -> float:
    return 1000 * float(np.sqrt(3 * np.square(displacements).mean()))
