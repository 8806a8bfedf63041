"""Skinned points with a shape space, and the Gauss-Newton step that moves them towards targets."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.arrays import Floats, Ints
from bodysmith.body.priors import MOVES, PosePrior
from bodysmith.body.skeleton import PARENTS
from bodysmith.body.skinning import joint_transforms, skin

LARGEST_TURN = 0.7  # radians in one step


@dataclass(frozen=True)
class Pose:
    """Everything that a fit solves for."""

    turns: Floats  # (24, 3) rotation vectors, each relative to its parent
    shift: Floats  # (3,)
    shape: Floats  # (S,) unit normal


@dataclass(frozen=True)
class Puppet:
    """Points that move with the open body: some of its vertices, averages of them, or a user's vertices."""

    rest: Floats  # (N, 3)
    directions: Floats  # (N, 3, S) float32
    weights: Floats  # (N, 24)
    joints: Floats  # (24, 3)
    joint_directions: Floats  # (24, 3, S)
    prior: PosePrior

    def select(self, rows: Ints) -> "Puppet":
        return replace(self, rest=self.rest[rows], directions=self.directions[rows], weights=self.weights[rows])

    def blend(self, shares: Floats) -> "Puppet":
        """Averages of the points, with weights (M, N), dense or sparse."""
        directions = (shares @ self.directions.reshape(len(self.rest), -1)).astype(np.float32)
        directions = directions.reshape(shares.shape[0], 3, -1)
        return replace(self, rest=shares @ self.rest, directions=directions, weights=shares @ self.weights)

    def at_rest(self) -> Pose:
        return Pose(np.zeros((24, 3)), np.zeros(3), np.zeros(self.directions.shape[-1]))

    def posed(self, pose: Pose) -> "Posed":
        offsets = self.directions.reshape(self.rest.size, -1) @ pose.shape.astype(np.float32)
        rest, joints = self.rest + offsets.reshape(-1, 3), self.joints + self.joint_directions @ pose.shape
        transforms = joint_transforms(joints, Rotation.from_rotvec(pose.turns).as_matrix())
        transforms[..., 3] += pose.shift
        blended = (self.weights @ transforms[..., :3].reshape(24, 9)).reshape(-1, 3, 3)
        moved_joints = apply(transforms[..., :3], joints) + transforms[..., 3]
        return Posed(self, pose, rest, joints, transforms, blended, skin(rest, self.weights, transforms), moved_joints)


@dataclass(frozen=True)
class Posed:
    """A puppet in a pose."""

    puppet: Puppet
    pose: Pose
    rest: Floats  # (N, 3) shaped
    rest_joints: Floats  # (24, 3)
    transforms: Floats  # (24, 3, 4)
    blended: Floats  # (N, 3, 3) the linear part of each point's motion
    points: Floats  # (N, 3)
    joints: Floats  # (24, 3)

    def oddness(self) -> tuple[float, float]:
        """The priors' sums of squares: of the pose, and of the shape."""
        residuals = self.puppet.prior.residuals(self.pose.turns)[0]
        return float(np.square(residuals).sum()), float(self.pose.shape @ self.pose.shape)

    def jacobian(self) -> Floats:
        """Derivatives (N, 3, 75 + S) of the points by the turns, the shift and the shape."""
        puppet, rotations, count = self.puppet, self.transforms[..., :3], len(self.points)
        above = np.concatenate([np.eye(3)[None], rotations[list(PARENTS[1:])]])
        axes = above @ _left_jacobian(self.pose.turns)

        # Joint j turns the shares of a point that its descendants carry, about itself: axis x lever.
        levers = MOVES.T[:, None, :, None] * self.transforms.swapaxes(1, 2)[:, :, None]
        levers[:, 3] -= MOVES.T[..., None] * self.joints
        spin = np.cross(axes.swapaxes(1, 2)[:, :, None], np.eye(3))
        by_turn = (levers.transpose(2, 0, 1, 3).reshape(24, 1, 96, 3) @ spin).transpose(2, 3, 0, 1)
        homogeneous = np.column_stack([self.rest, np.ones(count)]).astype(np.float32)
        weights = puppet.weights.astype(np.float32)
        carried = (weights[:, :, None] * homogeneous[:, None]).reshape(count, 96)

        # Shape moves the points, and also the pivots.
        pivots = MOVES.T @ ((above - rotations) @ puppet.joint_directions).reshape(24, -1)
        jacobian = np.empty((count, 3, 75 + len(self.pose.shape)), np.float32)
        jacobian[..., :72] = (carried @ by_turn.reshape(96, -1).astype(np.float32)).reshape(count, 3, 72)
        jacobian[..., 72:75] = np.eye(3)
        jacobian[..., 75:] = self.blended.astype(np.float32) @ puppet.directions
        jacobian[..., 75:] += (weights @ pivots.astype(np.float32)).reshape(count, 3, -1)
        return jacobian

    def step(self, stiffness: Floats, pull: Floats, rigidity: float = 1.0) -> "Posed":
        """One step on the priors plus, for each point's move d, d^T `stiffness` d - 2 d^T `pull`.

        Those are (N, 3, 3) and (N, 3). `rigidity` multiplies the weight of the prior on shape.
        """
        pose, jacobian = self.pose, self.jacobian()
        rows = jacobian.reshape(self.points.size, -1)
        hessian = (rows.T @ (stiffness.astype(np.float32) @ jacobian).reshape(rows.shape)).astype(np.float64)
        descent = (pull.ravel().astype(np.float32) @ rows).astype(np.float64)

        residuals, slopes = self.puppet.prior.residuals(pose.turns)
        angles, shapes = np.arange(72).reshape(24, 3), np.arange(75, len(descent))
        hessian[angles[:, :, None], angles[:, None]] += slopes.swapaxes(1, 2) @ slopes
        descent[:72] -= apply(slopes.swapaxes(1, 2), residuals).ravel()
        hessian[shapes, shapes] += rigidity
        descent[shapes] -= rigidity * pose.shape
        change = np.linalg.solve(hessian + 1e-3 * np.eye(len(descent)), descent)
        change /= max(1, np.linalg.norm(change[angles], axis=1).max() / LARGEST_TURN)
        moved = Pose(pose.turns + change[angles], pose.shift + change[72:75], pose.shape + change[75:])
        return self.puppet.posed(moved)

    def approach(self, targets: Floats, weights: Floats, rigidity: float = 1.0) -> "Posed":
        """One step towards a target (N, 3) for each point; `weights` (N,) multiply the squared distances."""
        pull = weights[:, None] * (targets - self.points)
        return self.step(weights[:, None, None] * np.eye(3), pull, rigidity)


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix (N, a, b) times its vector (N, b)."""
    return np.asarray(np.einsum("nab,nb->na", matrices, vectors))


def _left_jacobian(turns: Floats) -> Floats:
    angle = np.linalg.norm(turns, axis=1)[:, None, None] + 1e-6
    cross = np.cross(np.eye(3), turns[:, None])
    first, second = (1 - np.cos(angle)) / angle**2, (angle - np.sin(angle)) / angle**3
    return np.asarray(np.eye(3) + first * cross + second * cross @ cross)
