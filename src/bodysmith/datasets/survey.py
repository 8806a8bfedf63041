"""One pass over the bodies that finds their sizes, their winding, and vertices out of order."""

from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import Bodies

SAMPLES = 9
# An edge is torn when it is longer than STRETCH times its usual length, plus SLACK radii (about 20 cm).
STRETCH, SLACK = 3.0, 0.4


@dataclass(frozen=True)
class Survey:
    """Each is (n,), in the files' units."""

    sizes: Floats  # the root of the surface area, which no pose changes; NaN if a coordinate is not finite
    volumes: Floats  # negative where the faces are wound inwards
    torn: Ints  # how many sides of faces are far longer than in the other bodies


def survey_bodies(bodies: Bodies, usual: Floats | None = None) -> Survey:
    """Edges are compared with those of `usual` (V, 3), or else of some of the bodies."""
    samples = (bodies.spread(SAMPLES).load() if usual is None else usual[None]).astype(np.float64)
    with np.errstate(all="ignore"):
        radii = np.sqrt(samples.var(axis=1).sum(1))  # no reordering changes these
        edges = [
            np.linalg.norm(points[bodies.faces] - points[bodies.faces[:, [1, 2, 0]]], axis=2) / radius
            for points, radius in zip(samples, radii, strict=True)
        ]
        limits = (STRETCH * np.sort(edges, axis=0)[len(edges) // 4] + SLACK) ** 2
    faces = bodies.faces.astype(np.uint32)
    sizes, volumes, torn = np.concatenate([_survey(block, faces, limits) for block in bodies.blocks()]).T
    return Survey(sizes, volumes, torn.astype(np.int64))


def check_finite(survey: Survey, source: Callable[[int], str]) -> None:
    if len(rows := np.flatnonzero(~np.isfinite(survey.sizes))):
        raise InputError(f"{source(rows[0])}: has a coordinate that is NaN or infinite")


def check_order(survey: Survey, source: Callable[[int], str]) -> None:
    """A file can keep the faces and shuffle the vertices, which only its edges' lengths show."""
    if len(rows := np.flatnonzero(survey.torn)):
        raise InputError(
            f"{source(rows[0])}: its vertex order differs from the other bodies', or it is damaged: "
            f"{(survey.torn[rows[0]] + 1) // 2:,} of its edges are many times too long"
        )


def check_like(bodies: Bodies, usual: Floats) -> None:
    """Refuses bodies that have the faces of `usual` (V, 3), but are shuffled or mirrored."""
    survey = survey_bodies(bodies, usual)
    check_order(survey, lambda row: str(bodies.names[row]))
    if len(rows := np.flatnonzero(survey.volumes < 0)):
        raise InputError(f"{bodies.names[rows[0]]}: is mirrored, so its left and right are swapped; mirror it back")


def wound_inwards(survey: Survey, source: Callable[[int], str]) -> bool:
    """Whether the shared faces are. Under the same faces, only a mirror image has the other sign."""
    inward = survey.volumes < 0
    most = bool(inward.mean() > 0.5)
    if len(rows := np.flatnonzero(inward != most)):
        raise InputError(
            f"{source(rows[0])}: is mirrored, so its left and right are swapped against those of "
            f"{source(int(np.argmax(inward == most)))}; mirror it back, or leave it out"
        )
    return most


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _survey(block: Floats, faces: Ints, limits: Floats) -> Floats:
    found = np.empty((len(block), 3))
    p = np.empty(block.shape[1:])
    for row in range(len(block)):
        spread = area = volume = torn = 0.0
        for axis in range(3):
            centre = 0.0
            for vertex in range(len(p)):
                centre += block[row, vertex, axis]
            centre /= len(p)
            for vertex in range(len(p)):
                p[vertex, axis] = block[row, vertex, axis] - centre
                spread += p[vertex, axis] ** 2
        spread /= len(p)
        for face in range(len(faces)):
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            ux, uy, uz = p[b, 0] - p[a, 0], p[b, 1] - p[a, 1], p[b, 2] - p[a, 2]
            vx, vy, vz = p[c, 0] - p[a, 0], p[c, 1] - p[a, 1], p[c, 2] - p[a, 2]
            nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            area += np.sqrt(nx * nx + ny * ny + nz * nz)
            volume += p[a, 0] * nx + p[a, 1] * ny + p[a, 2] * nz
            torn += ux * ux + uy * uy + uz * uz > limits[face, 0] * spread
            torn += (vx - ux) ** 2 + (vy - uy) ** 2 + (vz - uz) ** 2 > limits[face, 1] * spread
            torn += vx * vx + vy * vy + vz * vz > limits[face, 2] * spread
        found[row, 0] = np.sqrt(area / 2) if np.isfinite(spread) else np.nan
        found[row, 1], found[row, 2] = volume / 6, torn
    return found
