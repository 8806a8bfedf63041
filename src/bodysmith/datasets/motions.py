"""Motions for the synthetic people, as key poses with random timing, reach and stance.

A pose names the channels in which it differs from standing at ease. A limb's channel is one number for both
sides or a (left, right) pair. Angles are in degrees, and lengths in centimetres for a person of average size.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from bodysmith.arrays import Floats

FRAME_RATE = 60
Pose = dict[str, float | tuple[float, float]]
Keys = Iterator[tuple[float, Pose]]  # without end: the seconds taken to reach each pose, and the pose

# Each channel's value at ease, the spread of a take's habit about it, and the spread of its drift.
CHANNELS = {
    "crouch": (0.6, 0.3, 0.25),  # how far the pelvis is below straight legs
    "hips_left": (0, 1, 1.2),
    "hips_forward": (0, 1, 1),
    "hips_turn": (0, 4, 2.5),  # turns and leans are to the left
    "hips_bow": (0, 2, 1.5),
    "bow": (0, 3, 2.5),
    "lean": (0, 1.5, 2.5),
    "turn": (0, 3, 3),
    "nod": (0, 5, 3.5),
    "look": (0, 4, 6),
    "lift": (14, 2.5, 3),  # of the upper arm: 0 hangs, 180 points up
    "swing": (10, 4, 4),  # the plane of that lift: 0 is sideways, 90 forwards
    "roll": (0, 5, 5),  # outwards, about the upper arm
    "elbow": (14, 3, 4),
    "palm": (0, 8, 7),  # the forearm's turn towards palm down
    "wrist": (0, 5, 5),
    "fingers": (12, 5, 4),
    "foot_out": (13, 1, 0),  # from the midline
    "foot_forward": (0, 1.5, 0),
    "foot_up": (0, 0, 0),
    "toe_out": (8, 4, 0),
    "heel": (0, 0, 0),
}


def perform(motion: str, frames: int, rng: Generator) -> dict[str, Floats]:
    """Every channel's course, (frames, 2) for left and right, in one take of a motion."""
    margin = FRAME_RATE  # smoothing needs frames on both sides
    clock = np.arange(frames + 2 * margin) / FRAME_RATE + rng.uniform(0, 2)
    tempo = rng.uniform(0.85, 1.2)
    times, poses = [0.0], []
    for seconds, pose in MOTIONS[motion](rng):
        times.append(times[-1] + seconds * tempo * rng.uniform(0.88, 1.12))
        poses.append(pose)
        if times[-1] > clock[-1]:
            break

    courses = {}
    for name, (ease, habit, drift) in CHANNELS.items():
        keys = np.array([np.broadcast_to(pose.get(name, ease), 2) for pose in poses])
        course = np.column_stack([_blur(np.interp(clock, times[1:], side), 2.8) for side in keys.T])
        waves = np.sin(clock[:, None, None] * rng.uniform(0.8, 7, (2, 4)) + rng.uniform(0, 2 * np.pi, (2, 4)))
        quirk = habit * (rng.normal() + rng.normal(0, 0.5, 2)).clip(-2, 2)
        courses[name] = (course + quirk + drift * waves.sum(-1) / np.sqrt(2))[margin:-margin]
    return courses


def _blur(course: Floats, frames: float) -> Floats:
    kernel = np.exp(-0.5 * (np.arange(-12, 13) / frames) ** 2)
    return np.convolve(course, kernel / kernel.sum(), "same")


def _one_side(side: int, pose: Pose, **channels: float) -> Pose:
    """The pose with these channels changed on the left (side 1) or the right (side -1) alone."""
    changed = dict(pose)
    for name, value in channels.items():
        left, right = np.broadcast_to(pose.get(name, CHANNELS[name][0]), 2)
        changed[name] = (value, right) if side > 0 else (left, value)
    return changed


def _punching(rng: Generator) -> Keys:
    between = rng.uniform
    lead = 1 if rng.random() < 0.7 else -1
    stagger = between(2, 18) * lead
    stance: Pose = {"foot_out": between(15, 22), "foot_forward": (stagger, -stagger), "fingers": 42}
    guard_lift, guard_elbow, side = between(28, 45), between(95, 115), lead
    while True:
        guard: Pose = stance | {
            "crouch": between(1.5, 6),
            "hips_turn": -stagger,
            "bow": between(2, 10),
            "lift": (guard_lift + between(-5, 8), guard_lift + between(-5, 8)),
            "swing": between(45, 62),
            "roll": between(-8, 8),
            "elbow": guard_elbow + between(-8, 8),
        }
        yield between(0.25, 0.36), guard
        yield between(0.03, 0.25), guard
        # Straight, hook and uppercut, as ranges of lift, swing, roll, elbow and palm.
        lowest, highest = (
            ((68, 68, -15, 8, 30), (104, 86, 5, 28, 65)),
            ((75, 48, -55, 60, 0), (95, 68, -35, 88, 25)),
            ((62, 66, 10, 68, -50), (90, 82, 28, 92, -20)),
        )[rng.choice(3, p=(0.62, 0.24, 0.14))]
        lift, swing, roll, elbow, palm = between(lowest, highest)
        force = between(0.5, 1.2)
        thrown: Pose = guard | {
            "hips_turn": -stagger - 14 * side * force,
            "turn": -22 * side * force + stagger / 2,
            "lean": -5 * side * force,
            "bow": between(4, 15),
            "hips_forward": 4 * force,
            "crouch": between(1.5, 8),
        }
        heel = 16 * force if side != lead else 0
        thrown = _one_side(side, thrown, lift=lift, swing=swing - 12 * force, roll=roll, elbow=elbow)
        thrown = _one_side(side, thrown, palm=palm, heel=heel)
        yield between(0.18, 0.28), thrown
        yield between(0.04, 0.1), thrown
        side = -side if rng.random() < 0.8 else side


def _jumping_jacks(rng: Generator) -> Keys:
    between = rng.uniform
    width, reach, bend = between(27, 38), between(135, 158), between(12, 40)
    while True:
        feet: tuple[Pose, Pose] = ({"foot_out": between(10, 13)}, {"foot_out": width + between(-4, 4)})
        top = reach + between(-8, 6)
        arms: tuple[Pose, Pose] = (
            {"lift": between(10, 20), "swing": between(0, 25), "elbow": between(8, 24)},
            {"lift": top, "swing": between(8, 28), "roll": 60, "elbow": bend + between(-8, 8), "nod": -4},
        )
        for landing in (0, 1):
            planted = feet[landing] | arms[landing] | {"toe_out": 8 + 10 * landing}
            yield 0.13, planted | {"heel": 8, "crouch": 1, "lift": (38, top - 16)[landing]}
            yield 0.11, planted | {"crouch": between(4, 9), "hips_bow": between(2, 8)}
            yield 0.11, planted | {"heel": 22, "crouch": 0.5, "lift": (36, top - 20)[landing]}
            flight: Pose = {"foot_out": (width + 12) / 2, "foot_up": between(5, 11), "heel": 28, "crouch": 1}
            yield 0.13, flight | {"lift": between(78, 96), "roll": 28, "elbow": bend * 0.7}


def _one_leg_jump(rng: Generator) -> Keys:
    between = rng.uniform
    free = 1 if rng.random() < 0.5 else -1
    tuck, behind = between(18, 32), between(-30, 5)
    while True:
        balance: Pose = {"hips_left": -7 * free, "foot_out": 11, "lean": -3 * free, "swing": between(5, 45)}
        balance |= {"lift": (between(20, 50), between(20, 50)), "elbow": between(25, 80)}
        hop = between(6, 14)
        for seconds, crouch, up, heel in ((0.15, between(6, 12), 0, 0), (0.14, 1, 0, 20), (0.13, 1, hop, 28)):
            pose = balance | {"crouch": crouch, "foot_up": up, "heel": heel, "hips_bow": 1.5 * crouch}
            yield seconds, _one_side(free, pose, foot_up=up + tuck - crouch, foot_forward=behind, heel=35)
        yield 0.13, _one_side(free, balance | {"heel": 12}, foot_up=tuck, foot_forward=behind, heel=35)


def _chicken_wings(rng: Generator) -> Keys:
    between = rng.uniform
    stance: Pose = {"foot_out": between(12, 19), "fingers": 35}
    while True:
        folded = stance | {"elbow": between(98, 116), "swing": between(-15, 5), "wrist": between(-5, 15)}
        yield between(0.25, 0.36), folded | {"lift": between(24, 36), "roll": 4, "crouch": between(1, 7)}
        yield between(0.25, 0.36), folded | {"lift": (between(70, 98), between(70, 98)), "roll": -15}


def _squats(rng: Generator) -> Keys:
    between = rng.uniform
    stance: Pose = {"foot_out": between(17, 25), "toe_out": between(12, 24)}
    while True:
        yield between(0.6, 0.9), stance
        yield between(0.1, 0.3), stance
        depth = between(14, 34)
        low = stance | {"crouch": depth, "hips_forward": -0.55 * depth, "hips_bow": 0.7 * depth, "bow": 8}
        low |= {"lift": between(75, 115), "swing": between(60, 78), "elbow": between(10, 45), "palm": 35}
        yield between(0.7, 1.0), low
        yield between(0.1, 0.3), low


def _stretching(rng: Generator) -> Keys:
    between = rng.uniform
    stance: Pose = {"foot_out": between(15, 26)}
    while True:
        side = 1 if rng.random() < 0.5 else -1
        stretches: tuple[Pose, ...] = (
            {"lift": between(140, 160), "swing": between(15, 60), "roll": 35, "bow": -10, "nod": -15},
            {"lift": between(70, 95), "turn": side * between(25, 45), "hips_turn": 15 * side, "look": 30 * side},
            {"lift": between(50, 85), "swing": 70, "hips_bow": between(15, 40), "bow": 25, "hips_forward": -9},
            _one_side(side, {"lean": -side * between(14, 28), "lift": 32}, lift=150, roll=60, elbow=45),
        )
        held = stance | stretches[rng.integers(len(stretches))]
        yield between(0.7, 1.1), held
        yield between(0.1, 0.4), held
        yield between(0.6, 0.9), stance | {"lift": between(20, 60)}


MOTIONS: dict[str, Callable[[Generator], Keys]] = {
    "punching": _punching,
    "jumping_jacks": _jumping_jacks,
    "one_leg_jump": _one_leg_jump,
    "chicken_wings": _chicken_wings,
    "squats": _squats,
    "stretching": _stretching,
}
