"""Fits the articulated space and its proposer, and then holds their samples to the training bodies' surfaces."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.articulated.anchors import fit_proposer
from bodysmith.articulated.figure import Figure
from bodysmith.articulated.flesh import Flesh, fit_flesh
from bodysmith.articulated.people import unpose_people
from bodysmith.articulated.prior import open_directions
from bodysmith.articulated.proposer import Proposer
from bodysmith.articulated.shapes import fit_variation
from bodysmith.articulated.space import ArticulatedSpace
from bodysmith.articulated.stances import t_pose
from bodysmith.body.rig import Rig
from bodysmith.body.supervision import supervision_rows
from bodysmith.geometry.bodies import Bodies, codes_to_bodies
from bodysmith.geometry.intersection import build_intersector
from bodysmith.geometry.rigid import align, centroids
from bodysmith.metrics.strain import fit_strain
from bodysmith.settings import Articulated

LIKENESS = 256  # vertices on which people are compared
MOST_VERTICES = 40_000_000  # of all the frames that are unposed, which are held in memory
STRAIN, CUTS = 1.02, 0.95  # what trial samples may have of the training bodies' edge strain and self-intersection
LEAST_PRIOR = 0.25  # of the most


def fit_articulated(
    bodies: Bodies, rig: Rig, template: Floats, settings: Articulated
) -> tuple[ArticulatedSpace, Proposer]:
    """From bodies that are aligned to the template (V, 3)."""
    some = bodies.select(supervision_rows(bodies, min(settings.frames, MOST_VERTICES // bodies.vertex_count)))
    prior = open_directions(rig)
    found = unpose_people(some, rig, prior)
    flesh, leftover, people = fit_flesh(rig.skin_weights, found, settings.flesh)
    variation = fit_variation(rig, people, prior, settings.fields)

    def fit_with(share: float) -> tuple[ArticulatedSpace, Proposer]:
        space = _space(rig, template, variation.mean, variation.principal(share, settings), flesh, people)
        return space, fit_proposer(space, found.turns, flesh, leftover, found.takes, settings)

    def trial(space: ArticulatedSpace, proposer: Proposer, ease: float = 0.0) -> Bodies:
        codes = replace(proposer, ease=ease)(np.random.default_rng(0), np.arange(settings.trials))
        return codes_to_bodies(space, codes, rig.faces)

    real, strain, cuts = bodies.spread(settings.trials), fit_strain(bodies), build_intersector(rig.faces, rig.rest)
    most_strain, most_cuts = STRAIN * strain.mean(real), CUTS * float(cuts.shares(real).mean())
    shares, eases = settings.prior * np.linspace(1, LEAST_PRIOR, 4), np.linspace(0, settings.ease, 4)
    space, proposer = fit_with(first_below(shares, lambda share: strain.mean(trial(*fit_with(share))), most_strain))
    ease = first_below(eases, lambda ease: float(cuts.shares(trial(space, proposer, ease)).mean()), most_cuts)
    return space, replace(proposer, ease=ease)


def first_below(values: Floats, measure: Callable[[float], float], limit: float) -> float:
    """Going through the values, where `measure` first falls to the limit, by interpolation; or else the last value."""
    seen: list[float] = []
    for step, value in enumerate(values.tolist()):
        seen.append(measure(value))
        if seen[-1] <= limit:
            return float(np.interp(limit, [seen[-1], seen[-2]], [value, values[step - 1]]) if step else value)
    return float(values[-1])


def _space(rig: Rig, template: Floats, mean: Floats, shapes: Floats, flesh: Flesh, people: Floats) -> ArticulatedSpace:
    rows = np.random.default_rng(0).choice(np.unique(rig.faces), LIKENESS)
    likeness = np.concatenate([mean[None, rows], shapes[:, rows]])
    likeness -= centroids(likeness)[:, None]
    return ArticulatedSpace(
        figure=Figure(rig, mean, np.concatenate([shapes, flesh.directions]), len(shapes)),
        slopes=flesh.slopes,
        offsets=flesh.offsets,
        template=template,
        stances=np.stack([np.zeros(72), t_pose(rig.joints(mean)).ravel()]),
        likeness=likeness,
        people=align(people[:, rows], likeness[0]),
    )
