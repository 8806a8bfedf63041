"""Finds the pose of meshes whose vertices correspond to a figure's, from a few hundred of them."""

from dataclasses import replace

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.articulated.figure import Figure
from bodysmith.body.articulation import Pose, Puppet
from bodysmith.body.markers import fit_markers
from bodysmith.body.priors import joints_to_prior

MARKERS = 20  # a part
NOISE = 0.0002  # metres, over all the markers together: how much the priors on pose and shape have to say


class PoseFinder:
    """Gauss-Newton steps on the pose and the figure's numbers together, from each part's own rotation."""

    def __init__(self, figure: Figure) -> None:
        self._rows = np.unique(figure.rig.markers(MARKERS, power=2))
        self._puppet = figure_to_puppet(figure, self._rows)

    def find(self, vertices: Floats, steps: int) -> Pose:
        """The pose and numbers that bring the figure to vertices (V, 3)."""
        markers = vertices[self._rows].astype(np.float64)
        start = fit_markers(self._puppet, markers, steps=0)
        posed = self._puppet.posed(replace(start.posed.pose, shift=start.posed.pose.shift + start.centre))
        for _ in range(steps):
            posed = posed.approach(markers, np.full(len(markers), NOISE**-2 / len(markers)))
        return posed.pose


def figure_to_puppet(figure: Figure, rows: Ints) -> Puppet:
    """Some of its vertices, with derivatives."""
    return Puppet(
        rest=figure.mean[rows].astype(np.float64),
        directions=np.ascontiguousarray(figure.directions[:, rows].transpose(1, 2, 0), np.float32),
        weights=figure.rig.skin_weights[rows].astype(np.float64),
        joints=figure.rig.joints(figure.mean).astype(np.float64),
        joint_directions=figure.joint_directions.transpose(1, 2, 0),
        prior=joints_to_prior(figure.rig.joints(figure.rig.rest)),
    )
