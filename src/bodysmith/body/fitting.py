"""Fits the open body to one mesh of a person: any topology, pose and position, and no landmarks."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.arrays import Floats, Ints
from bodysmith.body.articulation import Pose, Puppet
from bodysmith.body.extremities import Limbs, find_tips, label_limbs
from bodysmith.body.icp import Match, Samples, Schedule, iterate
from bodysmith.body.model import open_body
from bodysmith.body.patches import Patches, mesh_to_patches
from bodysmith.body.priors import LIMBS, MOVES, joints_to_prior, proportion_directions
from bodysmith.body.skeleton import Joint
from bodysmith.body.starts import thread_rings, twisted
from bodysmith.errors import InputError

COARSE_SPACING = 0.045
SETTLE = Schedule(steps=5, noise=0.002, reach=0.1, sliding=0.1, limb_length=0.3, rigidity=4)
TIGHTEN = Schedule(steps=6, noise=0.001, reach=0.05, sliding=0.02, limb_length=0.15)
POLISH = Schedule(steps=10, noise=0.0005, reach=0.04, sliding=0.01, limb_length=0.1)
TWISTS = ((0, 0, 0), (0, 60, 80), (0, -60, -80), (70, 0, 0), (-70, 0, 0))
TWIST_NOISE = 0.0005


@dataclass(frozen=True)
class Fit:
    """The open body on a mesh, in that mesh's coordinates and units."""

    vertices: Floats  # (V, 3) in the open body's connectivity; `rest` skinned by `transforms`
    joints: Floats  # (24, 3)
    rotations: Floats  # (24, 3, 3) each relative to its parent, as `joint_transforms` takes them
    transforms: Floats  # (24, 3, 4) each part's motion from `rest` to the mesh
    rest: Floats  # (V, 3) this person's shape and size, in the rest pose
    rest_joints: Floats  # (24, 3)
    scale: float  # the mesh's size, by the root of its area, against an adult's in metres
    error: float  # the mean distance from the mesh to the fitted surface


@dataclass(frozen=True)
class _Reference:
    """The open body, prepared for fitting."""

    whole: Puppet
    patches: Patches
    tips: Ints
    rings: Puppet
    coarse: tuple[Puppet, Samples]
    fine: tuple[Puppet, Samples]


def fit_body(vertices: Floats, faces: Ints) -> Fit:
    """Fits pose, shape and size to a mesh (V, 3), (F, 3). Raises InputError if it is no human."""
    import igl

    patches, reference = mesh_to_patches(vertices, faces), _reference()
    match, limbs = _search(patches)
    puppet, body = reference.fine
    surface = Samples(patches.normals, patches.areas, limbs)
    match = iterate(puppet.posed(match.posed.pose), body, patches.points, surface, TIGHTEN)
    match = iterate(puppet.posed(_untwist(match, body, patches.points, surface)), body, patches.points, surface, POLISH)
    posed, scale = reference.whole.posed(match.posed.pose), patches.scale
    squares = igl.point_mesh_squared_distance(patches.points, posed.points, open_body().faces)[0]
    return Fit(
        vertices=patches.centre + scale * posed.points,
        joints=patches.centre + scale * posed.joints,
        rotations=Rotation.from_rotvec(posed.pose.turns).as_matrix(),
        transforms=np.dstack([posed.transforms[..., :3], patches.centre + scale * posed.transforms[..., 3]]),
        rest=scale * posed.rest,
        rest_joints=scale * (posed.puppet.joints + posed.puppet.joint_directions @ posed.pose.shape),
        scale=scale,
        error=scale * float(np.average(np.sqrt(squares), weights=patches.areas)),
    )


def rough_joints(vertices: Floats, faces: Ints) -> Floats:
    """Joints (24, 3) to a few centimetres, from the first stage of `fit_body` alone."""
    patches = mesh_to_patches(vertices, faces)
    return patches.centre + patches.scale * _search(patches)[0].posed.joints


@cache
def open_puppet() -> Puppet:
    """All the open body's vertices. Its shape is size, then the model's own directions, then proportions."""
    model = open_body()
    rest, regressor = model.template.astype(np.float64), model.joint_regressor.astype(np.float64)
    parts = [0.1 * rest[..., None], model.shape_directions, proportion_directions(model)]
    directions, joints = np.dstack(parts).astype(np.float32), regressor @ rest
    joint_directions = np.tensordot(regressor, directions, 1)
    weights = model.skin_weights.astype(np.float64)
    return Puppet(rest, directions, weights, joints, joint_directions, joints_to_prior(joints))


def _search(patches: Patches) -> tuple[Match, Floats]:
    """The best coarse fit over the ways to name the limbs, with the patches' limb memberships (N, 5)."""
    reference = _reference()
    puppet, body = reference.coarse
    rows, areas = patches.thin(COARSE_SPACING)
    points = patches.points[rows]
    found = []
    for limbs in label_limbs(patches, reference.patches, reference.tips):
        memberships = limbs.memberships()
        surface = Samples(patches.normals[rows], areas, memberships[rows])
        start = puppet.posed(thread_rings(reference.rings, limbs.rings(patches.areas) @ patches.points))
        found.append((iterate(start, body, points, surface, SETTLE), surface, memberships))
    if not found:
        raise InputError("no head, two arms and two legs stand out from it")
    match, surface, memberships = min(found, key=lambda each: _cost(each[0]))
    return iterate(match.posed, body, points, surface, TIGHTEN), memberships


def _cost(match: Match) -> float:
    return (match.misfit / SETTLE.noise) ** 2 + sum(match.posed.oddness())


def _untwist(match: Match, body: Samples, points: Floats, surface: Samples) -> Pose:
    """For each arm, the best of several twists: an arm is nearly round, and a hand nearly flat."""
    puppet = match.posed.puppet
    trials = [iterate(puppet.posed(twisted(match.posed, each)), body, points, surface, TIGHTEN) for each in TWISTS]
    turns = trials[0].posed.pose.turns.copy()
    for arm in MOVES[LIMBS[:2, 0]]:
        costs = [
            trial.misfits @ puppet.weights @ arm / TWIST_NOISE**2
            + arm @ np.square(puppet.prior.residuals(trial.posed.pose.turns)[0]).sum(1)
            for trial in trials
        ]
        turns[arm > 0] = trials[np.argmin(costs)].posed.pose.turns[arm > 0]
    return replace(trials[0].posed.pose, turns=turns)


@cache
def _reference() -> _Reference:
    model, whole = open_body(), open_puppet()
    patches = mesh_to_patches(model.template, model.faces)
    puppet = whole.select(patches.seeds)
    tips = find_tips(patches, 5)
    ends = [Joint.HEAD, Joint.LEFT_HAND, Joint.RIGHT_HAND, Joint.LEFT_FOOT, Joint.RIGHT_FOOT]
    tips = tips[np.linalg.norm(whole.joints[ends, None] - puppet.rest[tips], axis=2).argmin(1)]
    limbs = Limbs(patches.geodesics(tips))

    def sample(spacing: float) -> tuple[Puppet, Samples]:
        rows, areas = patches.thin(spacing)
        return puppet.select(rows), Samples(patches.normals[rows], areas, limbs.memberships()[rows])

    rings = puppet.blend(limbs.rings(patches.areas))
    return _Reference(whole, patches, tips, rings, sample(COARSE_SPACING), sample(0.027))
