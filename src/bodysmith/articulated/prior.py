"""How people differ, before any scan is seen: the open body's shapes, carried over to the user's connectivity."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.fitting import fit_body, open_puppet
from bodysmith.body.rig import Rig
from bodysmith.body.transfer import locate


def open_directions(rig: Rig) -> Floats:
    """The directions (S, V, 3) of `open_puppet` on the rig's rest body: size, the model's own, then proportions."""
    fit, ours = fit_body(rig.rest, rig.faces), open_puppet().directions
    carried = locate(fit, rig.rest, rig.faces) @ ours.reshape(len(ours), -1)
    directions = (fit.scale * carried).reshape(len(rig.rest), 3, -1).transpose(2, 0, 1).astype(np.float32)
    directions[0] = 0.1 * rig.rest
    return np.asarray(directions)
