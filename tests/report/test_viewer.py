from dataclasses import replace

import numpy as np
import trimesh

from bodysmith.body.model import open_body
from bodysmith.body.rigging import model_to_rig
from bodysmith.report.viewer import MOST_VERTICES, coarsen


def test_a_fine_mesh_is_coarsened_and_keeps_its_shape():
    rig = model_to_rig(open_body())
    fine = trimesh.Trimesh(rig.rest, rig.faces, process=False).subdivide().subdivide()
    kept, faces = coarsen(replace(rig, rest=fine.vertices, faces=fine.faces, parts=np.zeros(len(fine.vertices), int)))
    coarse = trimesh.Trimesh(fine.vertices[kept], faces, process=False)
    assert MOST_VERTICES / 2 < len(kept) <= MOST_VERTICES < 2**16 < len(fine.vertices)
    assert abs(coarse.volume / fine.volume - 1) < 0.02
