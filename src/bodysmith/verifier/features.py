"""The verifier's 12 features, defined once: functions of bone lengths and segment volumes."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import Joint as J
from bodysmith.geometry.caps import Caps, cap_parts

STAGES = ("length", "volume", "area")
OWN_STAGE = "plugin"  # follows them, if the user has added features


@dataclass(frozen=True)
class Feature:
    name: str
    stage: str
    floor: float  # the least sigma, as a share of the mean: a few people understate how people differ
    parts: tuple[J, ...]  # what it concerns, for pictures

    @property
    def title(self) -> str:
        return self.name.replace("_to_", " / ").replace("_", " ")


LEFT_ARM, RIGHT_ARM = (J.LEFT_SHOULDER, J.LEFT_ELBOW), (J.RIGHT_SHOULDER, J.RIGHT_ELBOW)
LEFT_LEG, RIGHT_LEG = (J.LEFT_HIP, J.LEFT_KNEE), (J.RIGHT_HIP, J.RIGHT_KNEE)
ARMS, LEGS = LEFT_ARM + RIGHT_ARM, LEFT_LEG + RIGHT_LEG

FEATURES = (
    Feature("left_to_right_arm_length", "length", 0.02, ARMS),
    Feature("left_to_right_leg_length", "length", 0.02, LEGS),
    Feature("arm_to_leg_length", "length", 0.03, ARMS + LEGS),
    Feature("forearm_to_upper_arm_length", "length", 0.035, ARMS),
    Feature("left_to_right_arm_volume", "volume", 0.04, ARMS),
    Feature("left_to_right_leg_volume", "volume", 0.04, LEGS),
    Feature("arm_to_leg_volume", "volume", 0.17, ARMS + LEGS),
    Feature("head_to_arm_volume", "volume", 0.2, (J.HEAD, *ARMS)),
    Feature("left_upper_arm_area", "area", 0.2, (J.LEFT_SHOULDER,)),
    Feature("left_forearm_area", "area", 0.2, (J.LEFT_ELBOW,)),
    Feature("right_upper_arm_area", "area", 0.2, (J.RIGHT_SHOULDER,)),
    Feature("right_forearm_area", "area", 0.2, (J.RIGHT_ELBOW,)),
)

BONES = np.array(
    [
        (J.LEFT_SHOULDER, J.LEFT_ELBOW),
        (J.LEFT_ELBOW, J.LEFT_WRIST),
        (J.RIGHT_SHOULDER, J.RIGHT_ELBOW),
        (J.RIGHT_ELBOW, J.RIGHT_WRIST),
        (J.LEFT_HIP, J.LEFT_KNEE),
        (J.LEFT_KNEE, J.LEFT_ANKLE),
        (J.RIGHT_HIP, J.RIGHT_KNEE),
        (J.RIGHT_KNEE, J.RIGHT_ANKLE),
        (J.PELVIS, J.SPINE2),
        (J.SPINE2, J.NECK),
    ]
)
SEGMENTS = (*((part,) for part in ARMS), LEFT_LEG, RIGHT_LEG, (J.HEAD,))


def cap_segments(rig: Rig) -> Caps:
    """The seven segments whose volumes the features use, closed."""
    segment_of = np.full(len(J), -1)
    for segment, parts in enumerate(SEGMENTS):
        segment_of[list(parts)] = segment
    return cap_parts(rig.faces, segment_of[rig.parts], len(SEGMENTS))


def joints_to_bones(joints: Floats) -> Floats:
    """Joints (..., 24, 3) to bone vectors (..., 10, 3)."""
    return joints[..., BONES[:, 1], :] - joints[..., BONES[:, 0], :]


def mesh_features(rig: Rig, segments: Caps, vertices: Floats) -> Floats:
    """Features (n, 12) of vertices (n, V, 3) in any position."""
    lengths = np.linalg.norm(joints_to_bones(rig.joints(vertices)), axis=-1)
    return proportions(lengths.T, segments.volumes(vertices).T)


@np.errstate(all="ignore")
def proportions(lengths: Floats, volumes: Floats, scaled: bool = False) -> Floats:
    """Features (n, 12) from the lengths (10, n) of BONES and the volumes (7, n) of SEGMENTS."""
    left_arm, right_arm, left_leg, right_leg, trunk = lengths[0::2] + lengths[1::2]
    left_arm_volume, right_arm_volume = volumes[0:4:2] + volumes[1:4:2]
    left_leg_volume, right_leg_volume, head_volume = volumes[4:]
    # The paper scales every body to one height before taking areas. Leg plus trunk does so in any pose.
    stature = 1 if scaled else (left_leg + right_leg) / 2 + trunk
    return np.stack(
        [
            left_arm / right_arm,
            left_leg / right_leg,
            (left_arm + right_arm) / (left_leg + right_leg),
            (lengths[1] + lengths[3]) / (lengths[0] + lengths[2]),
            left_arm_volume / right_arm_volume,
            left_leg_volume / right_leg_volume,
            (left_arm_volume + right_arm_volume) / (left_leg_volume + right_leg_volume),
            2 * head_volume / (left_arm_volume + right_arm_volume),
            *(volumes[:4] / (lengths[:4] * stature**2)),
        ]
    ).T
