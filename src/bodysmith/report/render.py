"""Pictures of bodies, drawn without a display or a GPU."""

import io
import math
from collections.abc import Sequence

import numba
import numpy as np
from PIL import Image

from bodysmith.arrays import Floats, Ints, Pixels

CLAY = (0.74, 0.76, 0.80)
LIGHT = np.array([0.35, 0.45, 0.82])
OVERSAMPLING = 2


def render(
    vertices: Floats,
    faces: Ints,
    colours: Floats | None = None,
    *,
    turn: float = 0.0,
    size: tuple[int, int] = (240, 320),
    span: float = 2.4,
    dots: Floats | None = None,
) -> Pixels:
    """An orthographic view (height, width, 3) from +Z of one body (V, 3), centred on white.

    `colours` (V, 3) run from 0 to 1. The body is turned `turn` degrees about Y; the picture is `span` metres
    high. `dots` (k, 3), such as joints, are drawn in front of everything.
    """
    width, height = (OVERSAMPLING * side for side in size)
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    points = vertices @ rotation
    centre = np.array([(axis.min() + axis.max()) / 2 for axis in points.T])

    def to_screen(seen: Floats) -> Floats:
        return np.asarray((seen - centre) * [1, -1, 1] * (height / span) + [width / 2, height / 2, 0])

    tint, faces = np.asarray(CLAY if colours is None else colours), faces.astype(np.int64)
    shades = tint * (0.3 + 0.75 * np.clip(_vertex_normals(points, faces) @ LIGHT, 0, 1))[:, None]
    canvas = _rasterise(to_screen(points), faces, 255 * shades, width, height)
    if dots is not None:
        rows, columns = np.ogrid[:height, :width]
        for x, y, _ in to_screen(dots @ rotation):
            canvas[np.hypot(columns - x, rows - y) < height / 170] = (191, 12, 12)
    return np.asarray(Image.fromarray(canvas).reduce(OVERSAMPLING))


def tile(pictures: Sequence[Pixels], columns: int) -> Pixels:
    """Pictures of one size in a grid."""
    cells = [*pictures, *[np.full_like(pictures[0], 255)] * (-len(pictures) % columns)]
    return np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])


def pixels_to_png(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "png")
    return buffer.getvalue()


@numba.njit(cache=True, nogil=True)
def _vertex_normals(points: Floats, faces: Ints) -> Floats:
    normals = np.zeros_like(points)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis, i, j in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            part = (points[b, i] - points[a, i]) * (points[c, j] - points[a, j])
            part -= (points[b, j] - points[a, j]) * (points[c, i] - points[a, i])
            for corner in (a, b, c):
                normals[corner, axis] += part
    lengths: Floats = np.sqrt(normals[:, 0] ** 2 + normals[:, 1] ** 2 + normals[:, 2] ** 2)
    return normals / np.maximum(lengths, 1e-30).reshape(-1, 1)


@numba.njit(cache=True, nogil=True)
def _rasterise(points: Floats, faces: Ints, shades: Floats, width: int, height: int) -> Pixels:
    canvas = np.full((height, width, 3), 255, np.uint8)
    depths = np.full((height, width), -np.inf, np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, bx, by, cx, cy = points[a, 0], points[a, 1], points[b, 0], points[b, 1], points[c, 0], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not abs(area) > 0:
            continue
        scale = 1 / area
        for y in range(max(0, math.ceil(min(ay, by, cy))), min(height, int(max(ay, by, cy)) + 1)):
            for x in range(max(0, math.ceil(min(ax, bx, cx))), min(width, int(max(ax, bx, cx)) + 1)):
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) * scale
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) * scale
                w = 1 - u - v
                depth = u * points[a, 2] + v * points[b, 2] + w * points[c, 2]
                if min(u, v, w) >= 0 and depth > depths[y, x]:
                    depths[y, x] = depth
                    for rgb in range(3):
                        canvas[y, x, rgb] = min(u * shades[a, rgb] + v * shades[b, rgb] + w * shades[c, rgb], 255)
    return canvas
