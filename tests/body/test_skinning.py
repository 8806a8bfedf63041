import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from smplx.lbs import batch_rigid_transform

from bodysmith.body.model import open_body
from bodysmith.body.skeleton import PARENTS
from bodysmith.body.skinning import joint_transforms, skin


@pytest.fixture
def inputs():
    """Two bodies' vertices, joints and rotations, and their weights."""
    model, rng = open_body(), np.random.default_rng(0)
    rest = model.shaped(rng.normal(size=(2, model.shape_directions.shape[2]))).astype(float)
    rotations = Rotation.from_rotvec(rng.normal(size=(48, 3))).as_matrix().reshape(2, 24, 3, 3)
    return rest[:, ::50], model.joint_regressor @ rest, rotations, model.skin_weights[::50].astype(float)


def pose(rest, joints, rotations, weights):
    return skin(rest, weights, joint_transforms(joints, rotations))


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_it_poses_as_smplx_does(inputs, convert):
    rest, joints, rotations, weights = inputs
    _, theirs = batch_rigid_transform(torch.tensor(rotations), torch.tensor(joints), torch.tensor(PARENTS))
    homogeneous = np.concatenate([rest, np.ones_like(rest[..., :1])], axis=-1)
    expected = np.einsum("vj,njab,nvb->nva", weights, theirs.numpy()[:, :, :3], homogeneous)
    np.testing.assert_allclose(pose(*map(convert, inputs)), expected, atol=1e-12)


def test_one_body_broadcasts_over_poses_and_one_pose_over_bodies(inputs):
    rest, joints, rotations, weights = map(torch.tensor, inputs)
    alone = pose(rest[0], joints[0], rotations[1], weights)
    torch.testing.assert_close(pose(rest[0], joints[0], rotations, weights)[1], alone)
    torch.testing.assert_close(pose(rest, joints, rotations[1], weights)[0], alone)


def test_gradients_match_finite_differences(inputs):
    assert torch.autograd.gradcheck(pose, [torch.tensor(each, requires_grad=True) for each in inputs], fast_mode=True)
