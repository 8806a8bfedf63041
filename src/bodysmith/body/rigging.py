"""The one-time joint supervision: from registered meshes, or from a body model, to a Rig."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

from bodysmith.arrays import Floats, Ints
from bodysmith.body.articulation import Puppet
from bodysmith.body.fitting import Fit, fit_body, open_puppet
from bodysmith.body.model import BodyModel
from bodysmith.body.patches import spread_vertices
from bodysmith.body.predictors import choose_neighbours, fit_predictors, simulate_prior
from bodysmith.body.priors import bone_directions
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import PARENTS, Joint
from bodysmith.body.transfer import label_parts, locate, unpose
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.rigid import covariance_to_rotation

FREE_FITS = 4
MARKER_SPACING = 0.045
NOISE = 0.0007  # see icp.Schedule
WORST_MISS = 0.05  # an adult's metres, root mean square


@dataclass(frozen=True)
class Supervision:
    """The open body fitted to every frame of a registered set."""

    joints: Floats  # (n, 24, 3)
    parts: Ints  # (V,)
    skin_weights: Floats  # (V, 24)
    rest: Floats  # (V, 3)
    neighbours: Ints  # (24, 40)
    prior: Floats  # (24, 40) predictors that have seen none of the frames


def fit_rig(bodies: Bodies, limit: int = 120) -> Rig:
    """The rig of the bodies' connectivity, from at most `limit` of them. Raises InputError for a non-human."""
    chosen = bodies.select(supervision_rows(bodies, limit))
    frames = chosen.load()
    found = supervise(chosen, frames)
    offsets = frames[:, found.neighbours] - found.joints[:, :, None]
    weights = fit_predictors(offsets, chosen.people, found.prior)
    return Rig(bodies.faces, found.neighbours, weights, found.parts, found.skin_weights, found.rest)


def model_to_rig(model: BodyModel) -> Rig:
    """The rig of a model whose joints and skin weights are known, Y up and facing +Z, in any rest pose."""
    regressor, ours = model.joint_regressor.astype(np.float64), open_puppet()
    directions = model.shape_directions[..., :50].astype(np.float32)
    joints, joint_directions = regressor @ model.template, np.tensordot(regressor, directions, 1)
    puppet = Puppet(model.template, directions, model.skin_weights, joints, joint_directions, ours.prior)
    posed = puppet.posed(replace(puppet.at_rest(), turns=_limb_turns(joints, ours.joints)))
    puppet = replace(
        puppet,
        rest=posed.points,
        directions=(posed.blended @ directions).astype(np.float32),
        joints=posed.joints,
        joint_directions=np.tensordot(regressor, posed.blended @ directions, 1),
    )
    parts = label_parts(model.skin_weights, model.template, model.faces, 1.0)
    neighbours = _neighbours(posed.points, model.faces, parts, posed.joints)
    offsets = model.template[neighbours] - joints[:, None]
    weights = fit_predictors(offsets[None], np.array([""]), simulate_prior(puppet.select(neighbours.ravel())))
    return Rig(
        model.faces, neighbours, weights, parts, model.skin_weights, _stand(posed.points, model.faces, posed.joints)
    )


def supervision_rows(bodies: Bodies, limit: int) -> Ints:
    """At most `limit` rows: equally many of each person, evenly spaced through that person's takes."""
    people, counts = np.unique(bodies.people, return_inverse=True, return_counts=True)[1:]
    ends = np.cumsum(counts)
    turn = np.arange(len(bodies)) - np.repeat(ends - counts, counts)
    scatter = np.repeat(np.arange(len(counts)) * 0.618034 % 1, counts)  # when people outnumber the places
    quotas = np.bincount(np.sort(people)[np.argsort(turn + scatter)[:limit]], minlength=len(counts))
    rows = [
        end - count + (np.arange(quota) + 0.5) * count // max(quota, 1)
        for end, count, quota in zip(ends, counts, quotas, strict=True)
    ]
    return np.sort(np.lexsort((bodies.takes, people))[np.concatenate(rows).astype(np.int64)])


def supervise(bodies: Bodies, frames: Floats) -> Supervision:
    """Fits a few of the bodies' `frames` (n, V, 3) freely, and then all of them with correspondence known."""
    faces = bodies.faces
    fits = _free_fits(bodies, frames)
    located = [locate(fit, frames[row], faces) for row, fit in fits.items()]
    places = sum(located[1:], located[0]) / len(located)
    best, fit = next(iter(fits.items()))
    weights = places @ open_puppet().weights
    parts = label_parts(weights, frames[best], faces, fit.scale)

    # The user's vertices on the average body: the open body's, plus what the fits missed.
    rests = [unpose(fit, frames[row], places, weights) for row, fit in fits.items()]
    missed = np.mean(
        [(rest - places @ fit.rest) / fit.scale for rest, fit in zip(rests, fits.values(), strict=True)], 0
    )

    def puppet_at(rows: Ints) -> Puppet:
        puppet = open_puppet().blend(csr_array(places[rows]))
        return replace(puppet, rest=puppet.rest + missed[rows], weights=weights[rows])

    markers = spread_vertices(frames[best] / fit.scale, faces, MARKER_SPACING)
    puppet = puppet_at(markers)
    joints = np.array(
        [_fit_markers(puppet, frame[markers], name) for frame, name in zip(frames, bodies.names, strict=True)]
    )
    neighbours = _neighbours(places @ open_puppet().rest + missed, faces, parts, puppet.joints)
    rest = _stand(rests[0], faces, fit.rest_joints)
    return Supervision(joints, parts, weights, rest, neighbours, simulate_prior(puppet_at(neighbours.ravel())))


def _free_fits(bodies: Bodies, frames: Floats) -> dict[int, Fit]:
    """Fits to a few promising frames, by row, the best first."""
    # Limbs held clear of the trunk, as in the rest pose, spread a body over the largest triangle.
    centred = frames[:, bodies.faces[:: 1 + len(bodies.faces) // 2000, 0]]
    centred = np.nan_to_num(centred - centred.mean(1, keepdims=True), posinf=0, neginf=0)
    spreads = np.linalg.eigvalsh(centred.mT @ centred)
    order = np.argsort(spreads[:, 0] / (spreads[:, 1] + 1e-30))
    firsts = order[np.sort(np.unique(bodies.people[order], return_index=True)[1])]
    fits, failure = {}, None
    for row in list(dict.fromkeys([*firsts, *order[:: 1 + len(order) // 8]]))[:FREE_FITS]:
        try:
            fits[int(row)] = fit_body(frames[row], bodies.faces)
        except InputError as error:
            failure = failure or InputError(f"{bodies.names[row]}: {error}")
    if failure and not fits:
        raise failure
    least = min(fit.error / fit.scale for fit in fits.values())
    good = [(row, fit) for row, fit in fits.items() if fit.error / fit.scale < 1.5 * least + 0.001]
    return dict(sorted(good, key=lambda each: Rotation.from_matrix(each[1].rotations[1:]).magnitude().sum()))


def _fit_markers(puppet: Puppet, markers: Floats, name: str) -> Floats:
    """The joints (24, 3) of the pose and shape that bring the puppet's points to `markers` (N, 3)."""
    if not np.isfinite(markers).all():
        raise InputError(f"{name}: some of its coordinates are not finite")
    centre = markers.mean(0, dtype=np.float64)
    shares = puppet.weights**2 + 1e-6
    shares /= shares.sum(0)
    ours, theirs = (points - (shares.T @ points)[:, None] for points in (puppet.rest, markers - centre))
    scale = np.sqrt(np.sum(shares.T[..., None] * theirs**2) / np.sum(shares.T[..., None] * ours**2)) + 1e-30
    targets = (markers - centre) / scale

    # Each part's own best rotation is the start; a part with too few markers leans on its parent's.
    covariances = (shares.T[..., None] * theirs).mT @ ours
    covariances[1:] += 0.02 * covariances[list(PARENTS[1:])]
    world = covariance_to_rotation(covariances)
    local = np.concatenate([world[:1], world[list(PARENTS[1:])].mT @ world[1:]])
    pose = replace(puppet.at_rest(), turns=Rotation.from_matrix(local).as_rotvec())
    posed = puppet.posed(replace(pose, shift=(targets - puppet.posed(pose).points).mean(0)))
    for _ in range(4):
        posed = posed.approach(targets, np.full(len(targets), 1 / (len(targets) * NOISE**2)))
    miss = np.sqrt(np.square(posed.points - targets).sum(1).mean())
    if not miss < WORST_MISS:
        raise InputError(f"{name}: is no human body in the vertex order of the others")
    return np.asarray(centre + scale * posed.joints)


def _neighbours(rest: Floats, faces: Ints, parts: Ints, joints: Floats) -> Ints:
    """Neighbours among the vertices of the main surface: never an eyeball's, nor an unused one."""
    usable = spread_vertices(rest, faces, 0.005)
    return usable[choose_neighbours(rest[usable], parts[usable], joints)]


def _stand(rest: Floats, faces: Ints, joints: Floats) -> Floats:
    """Moved so that the soles are on y = 0, and the pelvis over the open body's."""
    x, _, z = joints[0] - open_puppet().joints[0]
    return np.asarray(rest - [x, rest[faces, 1].min(), z])


def _limb_turns(joints: Floats, wanted: Floats) -> Floats:
    """The smallest turns (24, 3) that point a skeleton's arms and legs as those of another point."""
    bones, wanted_bones = bone_directions(joints), bone_directions(wanted)
    turns = np.zeros((24, 3))
    for side in ("LEFT", "RIGHT"):
        for limb in (("HIP", "KNEE"), ("SHOULDER", "ELBOW")):
            above = Rotation.identity()
            for joint in (Joint[f"{side}_{name}"] for name in limb):
                turn = Rotation.align_vectors(above.inv().apply(wanted_bones[joint]), bones[joint])[0]
                turns[joint], above = turn.as_rotvec(), above * turn
    return turns
