"""A run on the paper's sphere grid: every body is resampled through one map, which the rig's stage keeps."""

import numpy as np
from scipy.sparse import csr_array

from bodysmith.body.predictors import NEIGHBOURS, choose_neighbours, fit_predictors
from bodysmith.body.rig import Rig
from bodysmith.body.supervision import supervision_rows
from bodysmith.body.transfer import label_parts
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import Bodies
from bodysmith.registration.sphere import blend_bodies, grid_blend, grid_faces
from bodysmith.settings import Settings
from bodysmith.store.stage import Stage
from bodysmith.study.run import Run

FILE = "grid.npz"


def rig_to_grid(stage: Stage, rig: Rig, training: Bodies, settings: Settings) -> Rig:
    """The grid's rig, whose joint predictors are fitted to the joints of the supervision bodies."""
    try:
        blend = grid_blend(rig.rest, rig.faces, settings.shape.grid, settings.shape.sphere_map)
    except InputError as error:
        raise InputError(f"the bodies' connectivity {error}; --set shape.grid=0 keeps their own vertices") from error
    (stage.folder / FILE).write_arrays({"shares": blend.data, "corners": blend.indices, "starts": blend.indptr})
    rest, weights = blend @ rig.rest, blend @ rig.skin_weights
    faces = grid_faces(rest).astype(np.int32)
    parts = label_parts(weights, rest, faces, 1.0)
    neighbours = choose_neighbours(rest, faces, parts, rig.joints(rig.rest))
    chosen = training.select(supervision_rows(training, settings.verifier.supervision))
    near = blend[neighbours.ravel()]
    offsets = [(near @ body).reshape(-1, NEIGHBOURS, 3) - rig.joints(body)[:, None] for body in chosen.load()]
    predictors = fit_predictors(np.array(offsets), chosen.people, np.full(neighbours.shape, 1 / NEIGHBOURS))
    return Rig(faces, neighbours, predictors, parts, weights, rest)


def on_grid(run: Run, bodies: Bodies) -> Bodies:
    """Bodies in the connectivity that the run was given, on its grid if it has one."""
    if not run.settings.shape.grid:
        return bodies
    stored = (run.stage("rig").folder / FILE).read_arrays()
    shape = len(run.rig.rest), bodies.vertex_count
    return blend_bodies(
        bodies, csr_array((stored["shares"], stored["corners"], stored["starts"]), shape), run.rig.faces
    )
