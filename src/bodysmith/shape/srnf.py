"""Square-root normal fields, and Eq. 1's distance between meshes that are already in correspondence.

The minimum is over rotations alone, so the result is an upper bound on Eq. 1.
"""

from dataclasses import dataclass

import numba
import numpy as np

from bodysmith.arrays import Floats, Ints

NEAR = 1e-3  # below this share of the two areas, a squared distance is too small for float32 products


@dataclass(frozen=True)
class Fields:
    """The SRNFs of n meshes."""

    q: Floats  # (n, 3, F) float32: each face's unit normal times the root of its area
    areas: Floats  # (n,) the squared norms of q


def vertices_to_srnf(vertices: Floats, faces: Ints) -> Fields:
    return Fields(*_srnf(np.ascontiguousarray(vertices, np.float32), faces.astype(np.uint32)))


def srnf_distances(first: Fields, second: Fields) -> Floats:
    """All distances (n, m), in metres: one product gives every pair's 3 x 3 cross-covariance."""
    faces = first.q.shape[2]
    products = first.q.reshape(-1, faces) @ second.q.reshape(-1, faces).T
    return np.asarray(_distances(products, first.q, first.areas, second.q, second.areas, first is second))


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _srnf(vertices: Floats, faces: Ints) -> tuple[Floats, Floats]:
    q = np.empty((len(vertices), 3, len(faces)), np.float32)
    areas = np.empty(len(vertices))
    for row in range(len(vertices)):
        p, x, y, z = vertices[row], q[row, 0], q[row, 1], q[row, 2]
        for face in range(len(faces)):
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            ux, uy, uz = p[b, 0] - p[a, 0], p[b, 1] - p[a, 1], p[b, 2] - p[a, 2]
            vx, vy, vz = p[c, 0] - p[a, 0], p[c, 1] - p[a, 1], p[c, 2] - p[a, 2]
            x[face], y[face], z[face] = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        area = 0.0
        for face in range(len(faces)):  # apart from the gathering above, so that it is vectorised
            twice_area = np.sqrt(x[face] * x[face] + y[face] * y[face] + z[face] * z[face])
            scale = np.float32(1) / np.sqrt(np.float32(2) * twice_area + np.float32(1e-30))
            x[face] *= scale
            y[face] *= scale
            z[face] *= scale
            area += np.float64(x[face]) ** 2 + np.float64(y[face]) ** 2 + np.float64(z[face]) ** 2
        areas[row] = area
    return q, areas


@numba.njit(cache=True, error_model="numpy")
def _distances(products: Floats, p: Floats, p_areas: Floats, q: Floats, q_areas: Floats, same: bool) -> Floats:
    distances = np.zeros((len(p), len(q)), np.float32)
    covariance = np.empty((3, 3))
    for i in range(len(p)):
        for j in range(i + 1 if same else 0, len(q)):
            for a in range(3):
                for b in range(3):
                    covariance[a, b] = products[3 * i + a, 3 * j + b]
            both = p_areas[i] + q_areas[j]
            squared = both - 2 * _best_overlap(covariance, both / 2)
            if squared < NEAR * both:
                _exact_covariance(p[i], q[j], covariance)
                squared = both - 2 * _best_overlap(covariance, both / 2)
            distances[i, j] = np.sqrt(max(squared, 0.0))
            if same:
                distances[j, i] = distances[i, j]
    return distances


@numba.njit(cache=True, fastmath=True)
def _exact_covariance(p: Floats, q: Floats, covariance: Floats) -> None:
    for a in range(3):
        x = y = z = 0.0
        for face in range(p.shape[1]):
            value = np.float64(p[a, face])
            x += value * q[0, face]
            y += value * q[1, face]
            z += value * q[2, face]
        covariance[a, 0], covariance[a, 1], covariance[a, 2] = x, y, z


@numba.njit(cache=True, inline="always", error_model="numpy")
def _best_overlap(m: Floats, bound: float) -> float:
    """The greatest tr(R m) over rotations R, which is s1 + s2 + s3 for signed singular values.

    It is the largest root of (t^2 - |m|^2)^2 - 8 det(m) t - 4 |cof(m)|^2, and Newton's method comes down to
    it from any upper bound.
    """
    norm = cofactors = determinant = 0.0
    for a, a1, a2 in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        for b, b1, b2 in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            cofactor = m[a1, b1] * m[a2, b2] - m[a1, b2] * m[a2, b1]
            norm += m[a, b] ** 2
            cofactors += cofactor**2
            determinant += m[a, b] * cofactor / 3
    root = min(bound, np.sqrt(norm + 2 * np.sqrt(3 * cofactors)))
    for _ in range(60):
        excess = root * root - norm
        step = (excess * excess - 8 * determinant * root - 4 * cofactors) / (4 * root * excess - 8 * determinant)
        if not step > 1e-14 * bound:
            break
        root -= step
    return root
