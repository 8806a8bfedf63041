"""How much of a body lies inside itself.

A count of cutting faces cannot tell thighs that touch from an arm through the chest: both cut along one line. The
volumes that they share differ a hundredfold. With w the winding number, that volume is the integral of w (w - 1) / 2,
which also counts what is inside out. It is taken along parallel rays.
"""

import numba
import numpy as np

from bodysmith.arrays import Floats, Ints

RAYS = 160  # along the longer side of a body's outline: about 1 cm apart


def buried_shares(vertices: Floats, faces: Ints) -> Floats:
    """That volume as a share (n,) of the body's own, for finite vertices (n, V, 3)."""
    faces = np.ascontiguousarray(faces, np.uint32)
    return np.array([_buried(_to_grid(body), faces) for body in vertices], np.float64)


def _to_grid(body: Floats) -> Floats:
    """Coordinates (3, V) in which rays pass through whole x and y. They run along the axis on which it is thinnest."""
    axes = np.array(body.T, np.float64, order="C")
    axes -= axes.min(1, keepdims=True)
    extents = axes.max(1)
    return np.asarray(axes[np.argsort(-extents)] * ((RAYS - 1) / max(extents.max(), 1e-30)) + 0.41421356)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _buried(axes: Floats, faces: Ints) -> float:
    """On a ray with crossings at depths z and of signs s, w sums to -sum(s z), and w squared to -sum(s s' |z - z'|)."""
    x, y, z = axes[0], axes[1], axes[2]
    room = 32 * RAYS * RAYS
    depths, signs, earlier = np.empty(room), np.empty(room, np.int8), np.empty(room, np.int32)
    latest, count = np.full(RAYS * RAYS, -1, np.int32), 0
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        area = (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a])
        for row in range(int(min(x[a], x[b], x[c])) + 1, int(max(x[a], x[b], x[c])) + 1):
            for column in range(int(min(y[a], y[b], y[c])) + 1, int(max(y[a], y[b], y[c])) + 1):
                u = ((x[b] - row) * (y[c] - column) - (y[b] - column) * (x[c] - row)) / area
                v = ((x[c] - row) * (y[a] - column) - (y[c] - column) * (x[a] - row)) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    if count == room:
                        return np.inf
                    depths[count], signs[count] = u * z[a] + v * z[b] + (1 - u - v) * z[c], np.sign(area)
                    earlier[count], latest[row * RAYS + column] = latest[row * RAYS + column], count
                    count += 1
    volume = squares = 0.0
    for one in latest:
        net, plain, paired = 0, 0.0, 0.0
        while one >= 0:
            net, plain, other = net + signs[one], plain + signs[one] * depths[one], earlier[one]
            while other >= 0:
                paired -= signs[one] * signs[other] * abs(depths[one] - depths[other])
                other = earlier[other]
            one = earlier[one]
        if net == 0:  # a ray through a hole says nothing
            volume, squares = volume + plain, squares + paired
    return max(0.0, (squares / abs(volume) - 1) / 2) if volume else 0.0
