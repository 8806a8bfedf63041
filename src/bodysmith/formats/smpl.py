"""The user's SMPL, SMPL-H or SMPL-X model, from .npz or from a legacy .pkl."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bodysmith.arrays import Arrays, Floats, Ints
from bodysmith.body.model import BodyModel
from bodysmith.body.skeleton import Joint
from bodysmith.formats.mesh import Malformed, blame, check_faces
from bodysmith.formats.meshes import read_whole, suffix_of
from bodysmith.formats.npz import open_archive
from bodysmith.formats.pickles import record_to_array, unpickle
from bodysmith.store.location import Location

FAMILIES = {24: "SMPL", 52: "SMPL-H", 55: "SMPL-X"}  # by their number of joints
SHARED_JOINTS = 22
HAND_JOINTS = {24: (22, 23), 52: (25, 40), 55: (28, 43)}  # SMPL's hands, or each middle finger's knuckle
MAX_SHAPES = 300  # SMPL-X's further directions are facial expressions
KEYS = ("v_template", "shapedirs", "posedirs", "J_regressor", "weights", "kintree_table", "f")
POSE_BATCH = 16


@dataclass(frozen=True, eq=False)
class Smpl:
    """In metres, Y up, facing +Z."""

    template: Floats  # (V, 3)
    faces: Ints  # (F, 3)
    shape_directions: Floats  # (V, 3, S)
    pose_directions: Floats  # (9 (J - 1), 3V)
    joint_regressor: Floats  # (J, V)
    skin_weights: Floats  # (V, J)
    parents: Ints  # (J,)

    def posed(self, betas: Floats, poses: Floats, translations: Floats) -> Floats:
        """Vertices (m, V, 3) for one shape (S,). Poses (m, 3J') of another family move the shared joints."""
        import torch
        from smplx.lbs import lbs

        turns = np.zeros((len(poses), 3 * len(self.parents)), np.float32)
        known = turns.shape[1] if poses.shape[1] == turns.shape[1] else 3 * SHARED_JOINTS
        turns[:, :known] = poses[:, :known]
        used = min(len(betas), self.shape_directions.shape[2])
        shaped = torch.tensor(self.template + self.shape_directions[..., :used] @ betas[:used])
        no_directions = torch.zeros(*shaped.shape, 1)
        blocks = [
            lbs(torch.zeros(len(block), 1), block, shaped, no_directions, *self._tensors)[0].numpy()
            for block in torch.tensor(turns).split(POSE_BATCH)
        ]
        return np.asarray(np.concatenate(blocks) + translations[:, None])

    def to_body_model(self) -> BodyModel:
        """With SMPL's 24 joints: the fingers go with the hands, and the jaw and eyes with the head."""
        owners = np.arange(len(self.parents))
        for joint in range(SHARED_JOINTS, len(owners)):
            owner = owners[self.parents[joint]]
            owners[joint] = owner + 2 if owner in (Joint.LEFT_WRIST, Joint.RIGHT_WRIST) else owner
        return BodyModel(
            template=self.template,
            faces=self.faces,
            shape_directions=self.shape_directions,
            joint_regressor=self.joint_regressor[[*range(SHARED_JOINTS), *HAND_JOINTS[len(owners)]]],
            skin_weights=self.skin_weights @ np.eye(len(Joint), dtype=np.float32)[owners],
        )

    @cached_property
    def _tensors(self) -> list[Any]:
        import torch

        arrays = self.pose_directions, self.joint_regressor, self.parents, self.skin_weights
        return [torch.from_numpy(array) for array in arrays]


def read_smpl(file: Location) -> Smpl:
    if suffix_of(file) == "npz":
        with open_archive(file) as archive:
            return _arrays_to_smpl({key: archive[key] for key in KEYS if key in archive})
    with blame(file):
        content = unpickle(read_whole(file))
        keys = [key for key in KEYS if isinstance(content, dict) and key in content]
        return _arrays_to_smpl({key: record_to_array(content[key]) for key in keys})


def _arrays_to_smpl(arrays: Arrays) -> Smpl:
    if missing := [key for key in KEYS if key not in arrays]:
        raise Malformed(f"is no SMPL, SMPL-H or SMPL-X model: it has no {missing[0]}")
    vertex_count, joint_count = len(arrays["v_template"]), arrays["kintree_table"].shape[-1]
    if joint_count not in FAMILIES:
        raise Malformed(f"is no SMPL, SMPL-H or SMPL-X model: it has {joint_count} joints")
    shapes = {
        "v_template": (vertex_count, 3),
        "shapedirs": (vertex_count, 3, arrays["shapedirs"].shape[-1]),
        "posedirs": (vertex_count, 3, 9 * (joint_count - 1)),
        "J_regressor": (joint_count, vertex_count),
        "weights": (vertex_count, joint_count),
        "kintree_table": (2, joint_count),
    }
    for key, shape in shapes.items():
        if arrays[key].shape != shape:
            raise Malformed(f"has {key} of shape {arrays[key].shape}, not {shape}")
        if not np.isfinite(arrays[key]).all():
            raise Malformed(f"has NaN in its {key}")
    parents = arrays["kintree_table"][0].astype(np.int64)
    if not ((parents >= 0) & (parents < np.arange(joint_count)))[1:].all():
        raise Malformed("has a kintree_table that is no tree")
    parents[0] = -1  # stored as 2^32 - 1
    return Smpl(
        template=arrays["v_template"].astype(np.float32),
        faces=check_faces(arrays["f"], vertex_count),
        shape_directions=arrays["shapedirs"][..., :MAX_SHAPES].astype(np.float32),
        pose_directions=np.array(arrays["posedirs"].reshape(3 * vertex_count, -1).T, np.float32, order="C"),
        joint_regressor=arrays["J_regressor"].astype(np.float32),
        skin_weights=arrays["weights"].astype(np.float32),
        parents=parents,
    )
