"""What JADE is set beside: PCA, a fit of the open body, and a Gaussian mixture."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from bodysmith.arrays import Floats
from bodysmith.body.fitting import fit_body, open_puppet
from bodysmith.body.markers import fit_markers
from bodysmith.body.patches import spread_vertices
from bodysmith.body.rig import Rig
from bodysmith.body.transfer import locate, unpose

Rebuild = Callable[[Floats], Floats]  # vertices (n, V, 3) to their reconstructions, in the same place
GAUSSIANS = 8  # as in the pose prior that the paper compares with
ROUNDS = 50
FLOOR = 1e-3  # of each score's variance, added to every Gaussian's
MARKER_SPACING = 0.045  # metres between the vertices that the body model is fitted to
EXTRA_STEPS = 3


def body_model_fitter(rig: Rig) -> Rebuild:
    """Fits the open body's pose and shape to meshes, once it has been carried over to their connectivity."""
    fit = fit_body(rig.rest, rig.faces)
    places = locate(fit, rig.rest, rig.faces)
    whole = open_puppet().blend(csr_array(places))
    missed = (unpose(fit, rig.rest, places, whole.weights) - places @ fit.rest) / fit.scale
    whole = replace(whole, rest=whole.rest + missed)
    markers = spread_vertices(rig.rest / fit.scale, rig.faces, MARKER_SPACING)
    marked = whole.select(markers)

    def rebuild(vertices: Floats) -> Floats:
        fits = (fit_markers(marked, body[markers]).refined(marked, EXTRA_STEPS) for body in vertices)
        return np.array([each.centre + each.scale * whole.posed(each.posed.pose).points for each in fits], np.float32)

    return rebuild


def sample_mixture(scores: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draws (count, d) from a mixture of full Gaussians, fitted to scores (n, d) by expectation maximisation."""
    points, floor = scores.astype(np.float64), np.diag(FLOOR * scores.var(0))
    centres = points[rng.permutation(len(points))[:GAUSSIANS]]
    shares = np.eye(len(centres))[np.linalg.norm(points - centres[:, None], axis=2).argmin(0)].T
    for _ in range(ROUNDS):
        masses = shares.sum(1) + 1e-9
        means = shares @ points / masses[:, None]
        offsets = points - means[:, None]
        roots = np.linalg.cholesky((shares[..., None] * offsets).mT @ offsets / masses[:, None, None] + floor)
        heights = np.log(masses) - np.log(np.linalg.diagonal(roots)).sum(1)
        shares = softmax(heights[:, None] - np.square(offsets @ np.linalg.inv(roots).mT).sum(2) / 2, axis=0)
    chosen = rng.choice(len(masses), count, p=masses / masses.sum())
    noise = rng.standard_normal((count, points.shape[1]))
    return np.asarray(means[chosen] + np.matvec(roots[chosen], noise), np.float32)
