"""Fits the articulated space and its proposer to the training bodies."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.articulated import proposer, space
from bodysmith.articulated.flesh import fit_flesh, turns_to_cues
from bodysmith.articulated.people import Unposed, unpose_people
from bodysmith.articulated.prior import open_directions
from bodysmith.articulated.shapes import fit_shapes
from bodysmith.articulated.stances import t_pose
from bodysmith.body.rig import Rig
from bodysmith.body.supervision import supervision_rows
from bodysmith.generators.generator import Model
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.rigid import align
from bodysmith.store.fingerprint import fingerprint
from bodysmith.verifier.verdicts import Calibration

LIKENESS = 256  # vertices on which people are compared


def fit(bodies: Bodies, rig: Rig, template: Floats, rule: Calibration) -> tuple[Model, Model]:
    """The space and the proposer, from bodies that are aligned to the template (V, 3)."""
    prior = open_directions(rig)
    return assemble(
        unpose_people(bodies.select(supervision_rows(bodies, 1000)), rig, prior), prior, rig, template, rule
    )


def assemble(
    found: Unposed, prior: Floats, rig: Rig, template: Floats, rule: Calibration, S=96, F=64
) -> tuple[Model, Model]:
    flesh, leftover = fit_flesh(rig.skin_weights, found.flesh, found.turns, found.owners, F)
    members = found.owners == np.arange(len(found.people))[:, None]
    habits = members @ turns_to_cues(found.turns) / members.sum(1, keepdims=True) @ flesh.slopes + flesh.offsets
    people = found.people - np.tensordot(habits.astype(np.float32), flesh.directions, 1)
    mean, shapes = fit_shapes(rig, people, prior, rule, S)
    rows = np.random.default_rng(0).choice(np.unique(rig.faces), LIKENESS)
    likeness = np.concatenate([mean[None, rows], shapes[:, rows]])
    tensors = {
        "mean": mean,
        "directions": np.concatenate([shapes, flesh.directions]),
        "slopes": flesh.slopes,
        "offsets": flesh.offsets,
        "template": template,
        "stances": np.stack([np.zeros(72), t_pose(rig.joints(mean)).ravel()]),
        "likeness": likeness - likeness.mean(1, keepdims=True),
        "people": align(people[:, rows], mean[rows] - mean[rows].mean(0)),
    }
    settings = {"shapes": len(shapes)}
    anchors = np.hstack([found.turns.reshape(-1, 72), leftover]).astype(np.float32)
    return (
        Model(space.KIND, settings | {"fingerprint": fingerprint(tensors, rig)}, tensors),
        Model(proposer.KIND, settings, {"anchors": anchors}),
    )
