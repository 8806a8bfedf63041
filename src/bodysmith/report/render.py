"""Pictures of bodies, drawn without a display or a GPU."""

import io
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
    centre = (points.min(0) + points.max(0)) / 2

    def to_screen(seen: Floats) -> Floats:
        return np.asarray((seen - centre) * [1, -1, 1] * (height / span) + [width / 2, height / 2, 0])

    tint = np.asarray(CLAY if colours is None else colours)
    shades = tint * (0.3 + 0.75 * np.clip(_vertex_normals(points, faces) @ LIGHT, 0, 1))[:, None]
    canvas = _rasterise(to_screen(points), faces.astype(np.int64), shades, width, height)
    if dots is not None:
        rows, columns = np.ogrid[:height, :width]
        for x, y, _ in to_screen(dots @ rotation):
            canvas[np.hypot(columns - x, rows - y) < height / 170] = (0.75, 0.05, 0.05)
    return np.asarray(Image.fromarray((canvas.clip(0, 1) * 255).astype(np.uint8)).reduce(OVERSAMPLING))


def tile(pictures: Sequence[Pixels], columns: int) -> Pixels:
    """Pictures of one size in a grid."""
    cells = [*pictures, *[np.full_like(pictures[0], 255)] * (-len(pictures) % columns)]
    return np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])


def pixels_to_png(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "png")
    return buffer.getvalue()


def _vertex_normals(points: Floats, faces: Ints) -> Floats:
    a, b, c = points[faces].swapaxes(0, 1)
    normals = np.zeros_like(points)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30))


@numba.njit(cache=True)
def _rasterise(points: Floats, faces: Ints, shades: Floats, width: int, height: int) -> Floats:
    canvas = np.ones((height, width, 3))
    depths = np.full((height, width), -np.inf)
    for a, b, c in faces:
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = points[a], points[b], points[c]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not abs(area) > 0:
            continue
        for y in range(max(0, int(min(ay, by, cy))), min(height, int(max(ay, by, cy)) + 1)):
            for x in range(max(0, int(min(ax, bx, cx))), min(width, int(max(ax, bx, cx)) + 1)):
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                w = 1 - u - v
                depth = u * az + v * bz + w * cz
                if min(u, v, w) >= 0 and depth > depths[y, x]:
                    depths[y, x] = depth
                    for channel in range(3):
                        canvas[y, x, channel] = u * shades[a, channel] + v * shades[b, channel] + w * shades[c, channel]
    return canvas
