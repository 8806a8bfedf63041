"""From a motion's channels to the rotations of one person's joints, with the feet planted."""

import numpy as np
from scipy.spatial.transform import Rotation

from bodysmith.arrays import Floats
from bodysmith.body.skeleton import PARENTS, Joint

X, Y, Z = np.eye(3)
AVERAGE_LEG = 0.83  # metres from hip to ankle
ARM_RADIUS = 0.05
Channels = dict[str, Floats]  # each (T,)


def channels_to_pose(courses: dict[str, Floats], rest: Floats, joints: Floats) -> tuple[Floats, Floats]:
    """Local rotations (T, 24, 3, 3) and the pelvis's shift (T, 3), for a body (V, 3) with joints (24, 3)."""
    left, right = ({name: course[:, side] for name, course in courses.items()} for side in (0, 1))
    world = np.empty((len(left["crouch"]), len(Joint), 3, 3))
    _pose_trunk(world, left)
    for side, channels in enumerate((left, right)):
        _pose_arm(world, channels, side, rest, joints)
    shift = _pose_legs(world, (left, right), joints)
    local = world[:, PARENTS].mT @ world
    local[:, Joint.PELVIS] = world[:, Joint.PELVIS]
    return local, shift


def _pose_trunk(world: Floats, pose: Channels) -> None:
    hips = _about(Y, pose["hips_turn"]) @ _about(X, pose["hips_bow"])
    for thirds, joint in enumerate((Joint.PELVIS, Joint.SPINE1, Joint.SPINE2, Joint.SPINE3)):
        turn, bow, lean = (pose[name] * thirds / 3 for name in ("turn", "bow", "lean"))
        world[:, joint] = hips @ _about(X, bow) @ _about(Z, -lean) @ _about(Y, turn)
    # The gaze stays mostly ahead, whatever the trunk does.
    look = pose["look"] - 0.7 * (pose["hips_turn"] + pose["turn"])
    nod = pose["nod"] - 0.5 * (pose["hips_bow"] + pose["bow"])
    for joint, share in ((Joint.NECK, 0.45), (Joint.HEAD, 1.0)):
        world[:, joint] = world[:, Joint.SPINE3] @ _about(Y, share * look) @ _about(X, share * nod)


def _pose_arm(world: Floats, pose: Channels, side: int, rest: Floats, joints: Floats) -> None:
    collar, shoulder, elbow, wrist, hand = (Joint.LEFT_COLLAR + step + side for step in (0, 3, 5, 7, 9))
    sign, chest = 1 - 2 * side, world[:, Joint.SPINE3]
    bone = _unit(joints[elbow] - joints[shoulder])
    lift = np.radians(np.logaddexp(pose["lift"] / 4, _hanging_angle(rest, joints) / 4) * 4)
    swing = np.radians(pose["swing"])
    aim = np.column_stack([sign * np.sin(lift) * np.cos(swing), -np.cos(lift), np.sin(lift) * np.sin(swing)])
    shrug = 0.3 * np.logaddexp(0, (np.degrees(lift) - 60) / 10) * 10 - 3
    world[:, collar] = chest @ _about(Y, -14 * sign * aim[:, 2]) @ _about(Z, sign * shrug)
    world[:, shoulder] = chest @ _between(bone, aim) @ _about(bone, -sign * pose["roll"])
    bent = _about(_unit(np.cross(bone, Z)), np.maximum(pose["elbow"], 0))
    half_turn = _about(bone, sign * pose["palm"] / 2)
    world[:, elbow] = world[:, shoulder] @ bent @ half_turn
    world[:, wrist] = world[:, elbow] @ half_turn @ _about(Z, -sign * pose["wrist"])
    world[:, hand] = world[:, wrist] @ _about(Z, -sign * pose["fingers"])


def _hanging_angle(rest: Floats, joints: Floats) -> float:
    """The least lift, in degrees, that keeps an arm off this body's flank and hip."""
    x, y, _ = (rest - joints[Joint.LEFT_SHOULDER]).T
    flank = (y < -0.22) & (x < -0.55 * y)  # below the armpit, and inside the arm at rest
    angles = np.arctan2(x[flank], -y[flank]) + ARM_RADIUS / np.hypot(x[flank], y[flank])
    return float(np.degrees(angles.max()))


def _pose_legs(world: Floats, poses: tuple[Channels, Channels], joints: Floats) -> Floats:
    """Two-bone inverse kinematics, under a pelvis as high as the legs and the crouch allow."""
    hips, knees, ankles, toes = (joints[Joint.LEFT_HIP + step :][:2] for step in (0, 3, 6, 9))
    thighs, shins = np.linalg.norm(knees - hips, axis=1), np.linalg.norm(ankles - knees, axis=1)
    centimetre = 0.01 * (thighs + shins).mean() / AVERAGE_LEG
    shift = centimetre * (np.outer(poses[0]["hips_left"], X) + np.outer(poses[0]["hips_forward"], Z))

    spans = []  # from each hip to its ankle
    for side, pose in enumerate(poses):
        sign = 1 - 2 * side
        flat = _about(Y, sign * pose["toe_out"] + 0.3 * pose["hips_turn"].mean())
        foot = flat @ _about(X, pose["heel"])
        world[:, Joint.LEFT_ANKLE + side], world[:, Joint.LEFT_FOOT + side] = foot, flat
        place = centimetre * np.column_stack([sign * pose["foot_out"], pose["foot_up"], pose["foot_forward"]])
        ankle = place + ankles[side] * (Y + Z) + (flat - foot) @ (toes[side] - ankles[side])
        hip = joints[Joint.PELVIS] + shift + world[:, Joint.PELVIS] @ (hips[side] - joints[Joint.PELVIS])
        spans.append(ankle - hip)
    x, y, z = np.transpose(spans)
    shift[:, 1] = (y + np.sqrt((thighs + shins) ** 2 - x**2 - z**2)).min(1)
    shift[:, 1] -= centimetre * np.hypot(poses[0]["crouch"], 0.1)

    for side, (thigh, shin) in enumerate(zip(thighs, shins, strict=True)):
        span = spans[side] - shift * Y
        length = np.linalg.norm(span, axis=1, keepdims=True)
        ahead = world[:, Joint.LEFT_FOOT + side] @ Z + world[:, Joint.PELVIS] @ Z
        hinge = _unit(np.cross(ahead, span))
        along = (thigh**2 - shin**2 + length**2) / (2 * length)
        knee = (along * span + np.sqrt(np.maximum(thigh**2 - along**2, 0)) * np.cross(span, hinge)) / length
        for joint, bone, aim in ((Joint.LEFT_HIP, knees - hips, knee), (Joint.LEFT_KNEE, ankles - knees, span - knee)):
            world[:, joint + side] = _frame(aim, hinge) @ _frame(bone[side], X).mT
    return np.asarray(shift)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _about(axis: Floats, degrees: Floats) -> Floats:
    return np.asarray(Rotation.from_rotvec(np.radians(degrees)[:, None] * axis).as_matrix())


def _between(start: Floats, ends: Floats) -> Floats:
    """The least rotations from one unit vector to others (T, 3)."""
    return np.asarray(Rotation.from_quat(np.column_stack([np.cross(start, ends), 1 + ends @ start])).as_matrix())


def _frame(bone: Floats, hinge: Floats) -> Floats:
    along, across = _unit(bone), _unit(np.cross(bone, hinge))
    return np.stack([along, across, np.cross(along, across)], axis=-1)
