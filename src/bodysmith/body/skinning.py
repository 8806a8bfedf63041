"""Linear blend skinning on SMPL's tree. Leading dimensions broadcast, and gradients flow to every input."""

import torch
from torch import Tensor

from bodysmith.body.skeleton import PARENTS


def joint_transforms(rest_joints: Tensor, rotations: Tensor) -> Tensor:
    """Each part's motion (..., 24, 3, 4) from rest space to the world.

    `rest_joints` are (..., 24, 3). `rotations` (..., 24, 3, 3) turn each part about its joint, relative to
    its parent and in the rest pose's axes; the root turns about the pelvis, which stays where it is.
    """
    pivots = rest_joints[..., None]
    shifts = pivots - rotations @ pivots
    local = torch.cat([rotations.expand(*shifts.shape[:-1], 3), shifts], dim=-1)
    last_row = local.new_tensor([0, 0, 0, 1]).expand(*local.shape[:-2], 1, 4)
    steps = torch.cat([local, last_row], dim=-2).unbind(-3)
    world = [steps[0]]
    for step, parent in zip(steps[1:], PARENTS[1:], strict=True):
        world.append(world[parent] @ step)
    return torch.stack(world, dim=-3)[..., :3, :]


def skin(rest_vertices: Tensor, weights: Tensor, transforms: Tensor) -> Tensor:
    """Vertices (..., V, 3) at rest, moved by transforms (..., 24, 3, 4) blended with weights (V, 24)."""
    # Vertices run along the last axis throughout: a 3 x 3 product for each vertex is several times slower.
    blended = (transforms.flatten(-2).mT.contiguous() @ weights.mT).unflatten(-2, (3, 4))
    from_x, from_y, from_z, shift = blended.unbind(-2)
    x, y, z = rest_vertices.mT.contiguous().split(1, dim=-2)
    return shift.addcmul(from_x, x).addcmul(from_y, y).addcmul(from_z, z).mT.contiguous()
