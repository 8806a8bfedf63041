"""Bakes src/bodysmith/body/open_body.npz from Anny. docs/open-body.md says how to run it."""

import re
from pathlib import Path

import anny
import gpytoolbox
import igl
import numpy as np
import roma
import torch
from scipy import sparse
from scipy.optimize import nnls
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from scipy.special import expit

from bodysmith.body.model import OPEN_BODY
from bodysmith.body.skeleton import PARENTS, Joint
from bodysmith.body.skinning import joint_transforms, skin
from bodysmith.geometry.topology import faces_to_edges

ADULTS = 1200
DIRECTIONS = 40
EDGE = 0.019  # metres, on the trunk and limbs
ARM_DROP, LEG_SPREAD = np.radians(45), np.radians(5)
Z_UP_TO_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)
MIRROR = np.array([-1, 1, 1])

# Each joint: the Anny bone that starts there, and the bones whose skin it takes over.
BONES = {
    "PELVIS": ("root", "root|pelvis.*|spine0[45]"),
    "SPINE1": ("spine03", "spine03"),
    "SPINE2": ("spine02", "spine02"),
    "SPINE3": ("spine01", "spine01"),
    "NECK": ("neck01", "neck0."),
    "HEAD": ("head", "head|eye.*"),
    "HIP": ("upperleg01", "upperleg0."),
    "KNEE": ("lowerleg01", "lowerleg0."),
    "ANKLE": ("foot", "foot"),
    "FOOT": ("toe3-1", "toe.-."),
    "COLLAR": ("clavicle", "clavicle|shoulder01"),
    "SHOULDER": ("upperarm01", "upperarm0."),
    "ELBOW": ("lowerarm01", "lowerarm0."),
    "WRIST": ("wrist", "wrist|metacarpal.|finger1-."),
    "HAND": ("finger3-1", "finger[2-5]-."),
}
# Anny's local modifiers that vary between adults. The rest change the face, or push a part sideways.
VARIED = re.compile(
    "measure-|(upper|lower)(arm|leg)-(fat|muscle|shoulder|scale-depth)|(upper|lower)leg-scale-horiz|breast-"
    "|buttocks|(foot|hand|head|hip|neck|torso)-scale|(head|neck|torso|hip)-trans-forward|head-fat|hip-waist"
    "|neck-(double|back)|pelvis-tone|stomach-(pregnant|tone)|torso-(muscle|vshape)|bulge"
)
FATTENED = re.compile("-fat-|stomach-pregnant|(waist|hips|thigh|neck|underbust)-circ|neck-double")


def bake(model: anny.Anny) -> dict[str, np.ndarray]:
    coefficients, male = draw_adults(model, np.random.default_rng(0))
    faces = model.faces.numpy()
    average = coefficients.mean(0, keepdims=True)
    mean, mean_joints = (each[0] for each in rest_bodies(model, average))
    weights = reshare(merge_bones(model), mean, mean_joints)

    smoothing = smooth_face(model, mean, faces, weights)
    resample, faces = remesh(magnify(smoothing(mean), mean_joints, weights), faces)
    weights = soften(resample @ weights, faces)

    bodies, joints = rest_bodies(model, coefficients)
    columns = resample @ smoothing(bodies.transpose(1, 0, 2).reshape(len(mean), -1))
    bodies, joints = straighten(columns.reshape(-1, len(bodies), 3).transpose(1, 0, 2), joints, weights)
    mass_index = 1000 * np.array([volume(body, faces) / body[:, 1].max() ** 2 for body in bodies])
    kept = (mass_index > 18.5) & (mass_index < 45)
    bodies, joints, male = bodies[kept], joints[kept], male[kept]

    template = bodies.mean(0)
    directions, betas = principal_directions(bodies - template)
    return {
        "template": (template - [0, template[:, 1].min(), 0]).astype(np.float32),
        "faces": faces.astype(np.int32),
        "shape_directions": directions.astype(np.float16),
        "joint_regressor": regress_joints(bodies, joints).astype(np.float32),
        "skin_weights": weights.astype(np.float32),
        "male_shape": ((betas[male].mean(0) - betas[~male].mean(0)) / 2).astype(np.float32),
    }


def draw_adults(model: anny.Anny, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Blend shape coefficients (n, K) of symmetric adults, and which of them are men."""

    def normal(mean, deviation, low=0.0, high=1.0):
        return torch.tensor(rng.normal(mean, deviation, ADULTS).clip(low, high), dtype=torch.float32)

    male = np.arange(ADULTS) % 2 == 0
    weight = normal(0.68, 0.3, high=1.25)
    reach = model.blendshapes[-2 * len(model.local_change_labels) :: 2].norm(dim=-1).amax(-1)
    both_sides = {}
    local = {}
    for label, metres in zip(model.local_change_labels, reach.tolist(), strict=True):
        name = re.sub("^[lr]-", "", label)
        if VARIED.match(name):
            deviation = 0.2 if name.startswith("stomach-pregnant") else min(0.3, 0.008 / metres)
            fat = 0.5 * (weight - 0.6) if FATTENED.search(name) else 0
            local[label] = both_sides.setdefault(name, normal(0, deviation, -1, 1) + fat)
    origins = torch.tensor(rng.dirichlet([0.6] * 3, ADULTS), dtype=torch.float32).T
    coefficients = model.get_phenotype_blendshape_coefficients(
        gender=normal(np.where(male, 0.03, 0.97), 0.08),
        age=normal(0.8, 0.06, 0.72, 0.97),
        muscle=normal(0.45, 0.22),
        weight=weight,
        height=normal(0.38, 0.075),
        proportions=normal(0.5, 0.25),
        cupsize=normal(0.55, 0.17),
        firmness=normal(0.55, 0.2),
        **dict(zip(("african", "asian", "caucasian"), origins, strict=True)),
        local_changes=local,
    )
    return coefficients.numpy(), male


def bones_of(joint: Joint) -> tuple[str, str]:
    side, _, name = joint.name.rpartition("_")
    suffix = f".{side[0]}" if side else ""
    start, skinned = BONES[name]
    return start + suffix, f"({skinned}){suffix}"


def rest_bodies(model: anny.Anny, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vertices (n, V, 3) and joints (n, 24, 3) in Anny's rest pose, Y up."""

    def blend(template, shapes):
        return (template.numpy() + np.tensordot(coefficients, shapes.numpy(), 1)) @ Z_UP_TO_Y_UP

    vertices = blend(model.template_vertices, model.blendshapes)
    heads = blend(model.template_bone_heads, model.bone_heads_blendshapes)
    joints = heads[:, [model.bone_labels.index(bones_of(joint)[0]) for joint in Joint]]
    hips = joints[:, [Joint.LEFT_HIP, Joint.RIGHT_HIP]].mean(1)
    joints[:, Joint.PELVIS] = (hips + joints[:, Joint.SPINE1]) / 2
    collars = [Joint.LEFT_COLLAR, Joint.RIGHT_COLLAR]
    joints[:, collars] = 0.6 * joints[:, collars] + 0.4 * joints[:, [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]]
    return vertices, joints


def merge_bones(model: anny.Anny) -> np.ndarray:
    """Anny's skin weights on the 24 joints, (V, 24)."""
    owners = [[bool(re.fullmatch(bones_of(joint)[1], bone)) for joint in Joint] for bone in model.bone_labels]
    shares = np.array(owners)[model.vertex_bone_indices.numpy()]
    return np.einsum("vk,vkj->vj", model.vertex_bone_weights.numpy(), shares)


def reshare(weights: np.ndarray, vertices: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """As in SMPL, the upper chest goes with the top of the spine, and the shoulders' slopes with the collars."""
    x, y, _ = vertices.T
    above = expit((y - joints[Joint.SPINE3, 1]) / 0.025)
    handovers = [(Joint.SPINE2, Joint.SPINE3, above)]
    for collar, outwards in ((Joint.LEFT_COLLAR, x), (Joint.RIGHT_COLLAR, -x)):
        slope = expit((outwards - joints[Joint.LEFT_COLLAR, 0]) / 0.015) * expit((y - joints[collar, 1] + 0.04) / 0.025)
        handovers += [(Joint.NECK, collar, slope), (Joint.SPINE3, collar, slope)]
    # Anny's head pulls on most of the neck. Hand that back, below a plane that slopes like the jaw.
    below = expit(((joints[Joint.HEAD] - vertices) @ [0, 0.8, 0.6] - 0.035) / 0.008)
    handovers.append((Joint.HEAD, Joint.NECK, below))
    weights = weights.copy()
    for giver, taker, share in handovers:
        weights[:, taker] += share * weights[:, giver]
        weights[:, giver] *= 1 - share
    return weights


def neighbour_means(faces: np.ndarray) -> sparse.csr_matrix:
    adjacency = igl.adjacency_matrix(faces.astype(np.int64)).astype(float)
    return sparse.diags(1 / np.ravel(adjacency.sum(1))) @ adjacency


def smooth_face(model: anny.Anny, mean: np.ndarray, faces: np.ndarray, weights: np.ndarray):
    """A linear map on vertices that spans the mouth and eye cavities and blunts the ears and nostrils."""
    data = Path(anny.__file__).parent / "data"
    base = igl.readOBJ(data / "mpfb2" / "3dobjs" / "base.obj")[0] / 10
    hollow = base[torch.load(data / "template_mesh_internal_cavities.pth")["vertex_indices"]]
    gaps, inside = KDTree(model.template_vertices.numpy() @ Z_UP_TO_Y_UP).query(hollow)
    assert np.median(gaps) < 1e-5, "Anny's base mesh and its template no longer coincide"

    means = neighbour_means(faces)
    spacing = np.sqrt(igl.massmatrix(mean.astype(float), faces).diagonal())
    stiffness = weights[:, Joint.HEAD] * (0.003 / spacing) ** 2  # only detail finer than the new edges
    held = np.ones(len(mean))
    held[inside[gaps < 1e-5]] = 0
    laplacian = sparse.identity(len(mean)) - means
    solver = splu((sparse.diags(held) + sparse.diags(stiffness + 1 - held) @ laplacian).tocsc())
    return lambda values: solver.solve(held[:, None] * values)


def magnify(vertices: np.ndarray, joints: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The head, hands and feet enlarged, so that an even mesh is finer there."""
    larger = vertices.copy()
    growth = {"HEAD": 0.45, "WRIST": 0.7, "HAND": 1.1, "ANKLE": 0.2, "FOOT": 0.2}
    for joint in Joint:
        name = joint.name.rpartition("_")[2]
        centre = joints[PARENTS[joint] if name in ("HAND", "FOOT") else joint]
        larger += growth.get(name, 0) * weights[:, [joint]] * (vertices - centre)
    return larger


def remesh(vertices: np.ndarray, faces: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """An even, mirror-symmetric mesh: the map from old vertices to new, and the new faces."""
    edges = faces_to_edges(faces)
    midline = edges[(np.abs(vertices[edges, 0]) < 2e-5).all(1)]
    points, triangles = gpytoolbox.remesh_botsch(
        vertices, faces.astype(np.int32), 30, EDGE, feature_edges=midline.astype(np.int32)
    )
    used, left = np.unique(triangles[points[triangles, 0].mean(1) > 0], return_inverse=True)
    points, left = points[used], left.reshape(-1, 3)
    off_midline = points[:, 0] > 1e-4
    twins = np.where(off_midline, len(points) + np.cumsum(off_midline) - 1, np.arange(len(points)))
    points = np.concatenate([points, points[off_midline] * MIRROR])

    _, nearest, feet = igl.point_mesh_squared_distance(points, vertices, faces)
    shares = igl.barycentric_coordinates(feet, *(vertices[corner] for corner in faces[nearest].T))
    rows = np.repeat(np.arange(len(points)), 3)
    resample = sparse.csr_array((shares.ravel(), (rows, faces[nearest].ravel())), (len(points), len(vertices)))
    return resample, np.concatenate([left, twins[left[:, ::-1]]])


def soften(weights: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Skin weights blurred by an edge or two, since there are no pose correctives; four joints a vertex."""
    means = neighbour_means(faces)
    for _ in range(3):
        weights = (weights + means @ weights) / 2
    weights = np.maximum(weights - np.sort(weights)[:, [-5]] - 0.002, 0)
    return weights / weights.sum(1, keepdims=True)


def straighten(bodies: np.ndarray, joints: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Everyone in one A pose with straight limbs, soles on y = 0 and the pelvis on z = 0."""
    arm, leg = [np.cos(ARM_DROP), -np.sin(ARM_DROP), 0], [np.sin(LEG_SPREAD), -np.cos(LEG_SPREAD), 0]
    rest = torch.tensor(joints, dtype=torch.float32)
    world = torch.eye(3).repeat(len(bodies), len(Joint), 1, 1)
    for joint in Joint:
        side, _, name = joint.name.rpartition("_")
        if name in ("SHOULDER", "ELBOW", "HIP", "KNEE"):
            aim = np.array(leg if name in ("HIP", "KNEE") else arm) * (1 if side == "LEFT" else MIRROR)
            bone = torch.nn.functional.normalize(rest[:, PARENTS.index(joint)] - rest[:, joint], dim=-1)
            axis = torch.linalg.cross(bone, torch.tensor(aim[None], dtype=torch.float32))
            sine = axis.norm(dim=-1, keepdim=True)
            world[:, joint] = roma.rotvec_to_rotmat(axis * sine.asin() / sine)
        elif name in ("WRIST", "HAND"):
            world[:, joint] = world[:, PARENTS[joint]]
    transforms = joint_transforms(rest, world[:, [max(parent, 0) for parent in PARENTS]].mT @ world)
    posed = skin(torch.tensor(bodies).float(), torch.tensor(weights).float(), transforms).numpy()
    moved = skin(rest, torch.eye(len(Joint)), transforms).numpy()
    origin = np.column_stack([np.zeros(len(posed)), posed[..., 1].min(1), moved[:, Joint.PELVIS, 2]])[:, None]
    return posed - origin, moved - origin


def volume(vertices: np.ndarray, faces: np.ndarray) -> float:
    a, b, c = vertices[faces].swapaxes(0, 1)
    return float(np.vdot(a, np.cross(b, c))) / 6


def principal_directions(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions (V, 3, S), one standard deviation long, and everyone's coefficients (n, S)."""
    flat = offsets.reshape(len(offsets), -1)
    betas = np.linalg.eigh(flat @ flat.T)[1][:, : -DIRECTIONS - 1 : -1] * np.sqrt(len(flat))
    directions = betas.T @ flat / len(flat)
    signs = np.sign(directions[:, 1::3].sum(1))
    missed = np.linalg.norm((flat - betas @ directions).reshape(offsets.shape), axis=-1).mean()
    print(f"{len(flat)} adults; {DIRECTIONS} directions miss them by {1000 * missed:.2f} mm")
    return (directions.T * signs).reshape(-1, 3, DIRECTIONS), betas * signs


def regress_joints(bodies: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """Each joint as a convex combination of the skin around it, (24, V), by non-negative ridge regression."""
    regressor = np.zeros((len(Joint), bodies.shape[1]))
    distances = np.linalg.norm(bodies.mean(0) - joints.mean(0)[:, None], axis=-1)
    for joint, distance in enumerate(distances):
        near = np.flatnonzero(distance < 2 * distance.min() + 0.07)
        offsets = (bodies[:, near] - joints[:, [joint]]).transpose(0, 2, 1).reshape(-1, len(near))
        gram = offsets.T @ offsets / len(bodies) + np.diag((0.2 * distance[near]) ** 2)
        # Minimising w'Gw - 2 sum(w), then normalising, minimises w'Gw among weights that sum to one.
        lower = np.linalg.cholesky(gram)
        shares = nnls(lower.T, np.linalg.solve(lower, np.ones(len(near))))[0]
        regressor[joint, near] = shares / shares.sum()
    missed = np.linalg.norm(regressor @ bodies - joints, axis=-1).mean()
    print(f"the regressor misses their joints by {1000 * missed:.2f} mm")
    return regressor


if __name__ == "__main__":
    source = anny.Anny(
        topology="notoes",
        phenotypes="all",
        extrapolate_phenotypes=True,
        phenotype_blendshapes="original",
        local_changes="default",
        skinning_method="lbs",
    )
    np.savez_compressed(OPEN_BODY, **bake(source.float()))
