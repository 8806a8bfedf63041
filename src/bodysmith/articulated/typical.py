"""The Gaussians of typical samples: one for each neighbourhood of like poses, along what moves the surface most.

A few thousand samples cannot fill the dozens of directions in which strangers differ. The best random codebook for a
Gaussian takes the same variance off every principal direction, and drops those that have less (reverse water-filling).
"""

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.articulated.figure import Figure
from bodysmith.articulated.markers import figure_to_puppet
from bodysmith.body.articulation import Pose

WATER = 0.01  # metres, root mean square over the surface
RANK = 10  # directions that a Gaussian keeps, at most
SHAPES, POOLED = 8, 16  # directions that are offered to it: of shape, and of how poses differ in all neighbourhoods
WHOLE, LIMBWISE, SHARED = 0.25, 0.25, 0.5  # shares of the covariance of poses
POINTS = 250  # at which the surface's motion is measured


def fit_typical(figure: Figure, neighbours: Floats, limbs: Ints) -> tuple[Floats, Floats]:
    """Centres (c, S + d) and factors (c, RANK, S + d), for c neighbourhoods of k anchors (c, k, d)."""
    centres = neighbours.mean(1)
    deviations = (neighbours - centres[:, None]) / np.sqrt(max(neighbours.shape[1] - 1, 1))
    # A handful of neighbours understate how a pose varies, so each borrows from the others.
    turns = deviations.reshape(-1, len(limbs))[:, :72].astype(np.float64)
    energies, axes = (part[..., -POOLED:] for part in np.linalg.eigh(turns.T @ turns / len(centres)))
    pooled = np.pad((axes * np.sqrt(SHARED * energies.clip(0))).T, ((0, 0), (0, len(limbs) - 72)))
    masks = np.vstack([np.full(len(limbs), WHOLE), LIMBWISE * (limbs == np.unique(limbs)[:, None])]) ** 0.5

    surface = np.unique(figure.rig.faces)
    puppet, shapes, factors = figure_to_puppet(figure, surface[:: 1 + len(surface) // POINTS]), figure.bony, []
    for centre, own in zip(centres, deviations, strict=True):
        poses = np.vstack([*(own * masks[:, None]), pooled])
        offered = np.vstack([np.eye(min(SHAPES, shapes), shapes + len(limbs)), np.pad(poses, ((0, 0), (shapes, 0)))])
        posed = puppet.posed(Pose(centre[:72].reshape(24, 3).astype(np.float64), np.zeros(3), puppet.at_rest().shape))
        slopes = posed.jacobian().reshape(posed.points.size, -1)
        moves = slopes[:, 75 : 75 + shapes] @ offered[:, :shapes].T + slopes[:, :72] @ offered[:, shapes:][:, :72].T
        rigid = np.linalg.qr(slopes[:, [0, 1, 2, 72, 73, 74]])[0]  # the root's turn and shift, which alignment undoes
        factors.append(water_fill(moves - rigid @ (rigid.T @ moves), WATER**2 * len(posed.points)) @ offered)
    return np.pad(centres, ((0, 0), (shapes, 0))), np.array(factors, np.float32)


def water_fill(moves: Floats, level: float) -> Floats:
    """The mixing (RANK, K) of unit normal numbers that takes `level` off each principal variance of moves (m, K)."""
    energies, axes = (part[..., -RANK:] for part in np.linalg.eigh(moves.T @ moves))
    return np.asarray((axes * np.sqrt(1 - level / np.maximum(energies, level))).T)
