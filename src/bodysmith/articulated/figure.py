"""A skinned figure in the user's connectivity: a rest surface that is linear in some numbers, and a skeleton in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.body.skinning import joint_transforms, skin

AT_ONCE = 4  # bodies skinned together; more would fall out of the processor's cache
UNPOSING_STEPS = 3


@dataclass(frozen=True)
class Figure:
    """The first `bony` directions carry the joints along. The others move only flesh."""

    rig: Rig
    mean: Floats  # (V, 3) metres, in the rig's rest pose
    directions: Floats  # (K, V, 3)
    bony: int

    def rest(self, numbers: Floats) -> Floats:
        """Vertices (n, V, 3) at rest, for the first k numbers (n, k)."""
        flat = numbers.astype(np.float32) @ self._planar[: numbers.shape[1]]
        flat += self._planar_mean
        return np.asarray(flat.reshape(len(numbers), 3, len(self.mean)).mT)

    def joints(self, numbers: Floats) -> Floats:
        """Joints (n, 24, 3) at rest."""
        moves = np.tensordot(numbers[:, : self.bony], self.joint_directions[: self.bony], 1)
        return np.asarray(self.rig.joints(self.mean) + moves)

    def posed(self, numbers: Floats, rotations: Floats) -> Floats:
        """Vertices (n, V, 3) under rotations (n, 24, 3, 3), each relative to its parent. The pelvis stays put."""
        rest, weights = self.rest(numbers), self._weights
        transforms = joint_transforms(self.joints(numbers), rotations).astype(np.float32)
        vertices = np.empty(rest.shape, np.float32)
        for start in range(0, len(rest), AT_ONCE):
            rows = slice(start, start + AT_ONCE)
            vertices[rows] = skin(rest[rows], weights, transforms[rows])
        return vertices

    @cached_property
    def joint_directions(self) -> Floats:
        """How each direction moves the joints, (K, 24, 3)."""
        moves = self.rig.joints(self.directions)
        moves[self.bony :] = 0
        return moves

    @cached_property
    def _planar(self) -> Floats:
        """All x, then all y, then all z, which is how `skin` reads them."""
        return self.directions.mT.reshape(len(self.directions), self.mean.size).astype(np.float32, copy=False)

    @cached_property
    def _planar_mean(self) -> Floats:
        return self.mean.T.astype(np.float32).ravel()

    @cached_property
    def _weights(self) -> Floats:
        return np.asfortranarray(self.rig.skin_weights, np.float32)


def unpose(rig: Rig, guess: Floats, joints: Floats, rotations: Floats, vertices: Floats) -> Floats:
    """The rest surface (V, 3), near `guess`, that `rotations` (24, 3, 3) about `joints` (24, 3) take to `vertices`.

    Landweber's iteration: an exact inverse would blow up wherever a joint is sharply bent.
    """
    weights, forth = rig.skin_weights.astype(np.float32), joint_transforms(joints, rotations).astype(np.float32)
    back = np.zeros_like(forth)
    back[..., :3] = forth[..., :3].mT
    rest: Floats = guess.astype(np.float32)
    gaps = vertices - skin(rest, weights, forth)
    forth[..., 3] += gaps.mean(0)
    for _ in range(UNPOSING_STEPS):
        missed: Floats = np.subtract(vertices, skin(rest, weights, forth))
        rest += np.asarray(skin(missed, weights, back))
    return rest
