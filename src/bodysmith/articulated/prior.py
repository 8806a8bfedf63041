"""How people differ, before any scan is seen: the open body's shapes, carried over to the user's connectivity."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.fitting import fit_body, open_puppet
from bodysmith.body.model import open_body
from bodysmith.body.rig import Rig
from bodysmith.body.transfer import locate

SIZE = 0.03  # the spread of overall size, beyond that of the open body's own shapes
PROPORTIONS = 0.6  # of the spreads that the fitter allows to each bone's length and each part's girth


def open_directions(rig: Rig) -> Floats:
    """Unit-normal changes (S, V, 3) of the rig's rest body: its size, the open body's shapes, and its proportions."""
    fit, ours = fit_body(rig.rest, rig.faces), open_puppet().directions
    carried = locate(fit, rig.rest, rig.faces) @ ours.reshape(len(ours), -1)
    directions = (fit.scale * carried).reshape(len(rig.rest), 3, -1).transpose(2, 0, 1).astype(np.float32, order="C")
    directions[0] = SIZE * rig.rest
    directions[1 + open_body().shape_directions.shape[2] :] *= PROPORTIONS
    return np.asarray(directions)
