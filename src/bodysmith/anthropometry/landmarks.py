"""Where the tape goes on a rig's rest body. docs/measurements.md gives each place in words."""

from dataclasses import dataclass

import numpy as np

from bodysmith.anthropometry.curves import Curve, calipers, section, sweep, trace
from bodysmith.arrays import Bools, Floats
from bodysmith.body.rig import Rig
from bodysmith.body.skeleton import PARENTS, Joint
from bodysmith.geometry.topology import faces_to_edges

Y = np.array([0.0, 1.0, 0.0])
SIDES = ("LEFT", "RIGHT")
# Levels on the trunk, from the crotch (0) to the shoulder joints (1).
BUST_SEARCH = np.linspace(0.62, 0.92, 21)
WAIST = 0.48
HIPS = np.linspace(0.1, 0.22, 4)
THIGH = -0.05
# The same, from the bust point.
CHEST = np.linspace(-0.02, 0.02, 3)
UNDERBUST = np.linspace(-0.13, -0.1, 2)
# Levels along a bone, from its joint (0) to the next (1).
NECK = np.linspace(0.25, 0.55, 4)
UPPER_ARM = 0.5
CALF = np.linspace(0.22, 0.42, 5)
# Directions from the left shoulder joint to the shoulder point, and from the neck joint to the nape.
TO_SHOULDER_POINT = np.array([0.3, 1, 0])
TO_NAPE = np.array([0, 0.3, -1])


@dataclass(frozen=True)
class Rings:
    """Parallel sections of one limb or the trunk."""

    curves: list[Curve]
    calipers: Floats  # (directions, 3) in their plane


@dataclass(frozen=True)
class Landmarks:
    rings: dict[str, list[Rings]]  # by measurement: one for the trunk and neck, left and right for a limb
    crown: Curve  # the top of the head is the highest of these
    heels: Curve
    crotch: Curve
    back: Curve  # from the nape to the waist
    shoulders: list[Curve]  # from the nape to the left shoulder point, and to the right

    def curves(self) -> list[Curve]:
        rings = [curve for sides in self.rings.values() for side in sides for curve in side.curves]
        return [*rings, self.crown, self.heels, self.crotch, self.back, *self.shoulders]


def find_landmarks(rig: Rig) -> Landmarks:
    body = _RestBody(rig)
    crotch = body.crotch()
    bottom = crotch.on(body.rest)[0, 1]
    span = body.joints[[Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER], 1].mean() - bottom
    trunk = ~body.region("SHOULDER", "ELBOW", "WRIST", "HAND")
    bust = BUST_SEARCH[body.fullest(body.rings(Y, bottom + span * BUST_SEARCH, trunk))]
    levels = {"chest": bust + CHEST, "underbust": bust + UNDERBUST, "waist": WAIST, "hips": HIPS}
    rings = {name: [body.rings(Y, bottom + span * level, trunk)] for name, level in levels.items()}
    rings["neck"] = [body.along(Joint.NECK, NECK, body.region("HEAD", "NECK", "COLLAR", "SPINE3"))]
    rings["upper_arm"] = [
        body.along(Joint[f"{side}_SHOULDER"], UPPER_ARM, body.region(f"{side}_SHOULDER", f"{side}_ELBOW"))
        for side in SIDES
    ]
    rings["thigh"] = [body.rings(Y, bottom + span * THIGH, trunk & (sign * body.leftness > 0)) for sign in (1, -1)]
    rings["calf"] = [body.along(Joint[f"{side}_KNEE"], CALF, body.region(f"{side}_KNEE")) for side in SIDES]
    back = body.back(bottom + span * WAIST)
    shoulders = [body.shoulder(side, back.on(body.rest)[0]) for side in SIDES]
    return Landmarks(rings, body.crown(), body.heels(), crotch, back, shoulders)


class _RestBody:
    def __init__(self, rig: Rig) -> None:
        self.rest, self.edges = rig.rest.astype(np.float64), faces_to_edges(rig.faces)
        self.joints = rig.joints(self.rest)
        self.parts = np.where(np.bincount(rig.faces.ravel(), minlength=len(rig.parts)), rig.parts, -1)
        # Thighs that touch cross the middle plane, so the skin weights push each one to its own side.
        legs = rig.skin_weights[:, Joint.LEFT_HIP] - rig.skin_weights[:, Joint.RIGHT_HIP]
        self.leftness = self.rest[:, 0] - self.joints[Joint.PELVIS, 0] + 0.2 * legs

    def region(self, *names: str) -> Bools:
        """The vertices of the named parts; a name without a side means both."""
        return np.isin(self.parts, [joint for joint in Joint if joint.name.endswith(names)])

    def rings(self, axis: Floats, levels: Floats | float, region: Bools) -> Rings:
        curves = [section(self.edges, self.rest @ axis - level, region) for level in np.atleast_1d(levels)]
        return Rings(curves, calipers(axis))

    def along(self, joint: Joint, levels: Floats | float, region: Bools) -> Rings:
        bone = self.joints[PARENTS.index(joint)] - self.joints[joint]
        return self.rings(bone, self.joints[joint] @ bone + levels * (bone @ bone), region)

    def fullest(self, rings: Rings) -> int:
        """The ring, in the middle half, whose front stands furthest out from the line from first to last."""
        fronts = np.array([curve.on(self.rest)[:, 2].max() for curve in rings.curves])
        bulges, margin = fronts - np.linspace(fronts[0], fronts[-1], len(fronts)), len(fronts) // 4
        return margin + int(bulges[margin:-margin].argmax())

    def crotch(self) -> Curve:
        midline = section(self.edges, self.leftness, self.region("PELVIS", "HIP"))
        return midline[np.argsort(midline.on(self.rest)[:, 1])[:1]]

    def crown(self) -> Curve:
        head = np.flatnonzero(self.region("HEAD"))
        highest = head[np.argsort(-self.rest[head, 1])[: 1 + len(head) // 50]]
        return Curve(highest[:, None], np.ones((len(highest), 1)))

    def heels(self) -> Curve:
        _, y, z = self.rest.T
        ahead = np.maximum(z - self.joints[Joint.LEFT_ANKLE, 2], 0)
        lowest = [np.argmin(y + 0.3 * ahead + ~self.region(f"{side}_ANKLE")) for side in SIDES]
        return Curve(np.array(lowest)[:, None], np.ones((2, 1)))

    def back(self, waist_level: float) -> Curve:
        neck, spine = self.joints[Joint.NECK], self.joints[[Joint.PELVIS, Joint.SPINE3, Joint.NECK]]
        trunk = self.region("PELVIS", "SPINE1", "SPINE2", "SPINE3", "COLLAR", "NECK")
        profile = section(self.edges, self.rest[:, 0] - neck[0], trunk)
        nape = sweep(profile, self.rest, neck, TO_NAPE, -Y, 1).on(self.rest)[0]
        _, y, z = profile.on(self.rest).T
        behind = z < np.interp(y, spine[:, 1], spine[:, 2])
        return trace(profile[behind], y[behind], np.linspace(nape[1], waist_level, 9))

    def shoulder(self, side: str, nape: Floats) -> Curve:
        joint, outwards = self.joints[Joint[f"{side}_SHOULDER"]], np.array([1 if side == "LEFT" else -1, 1, 1])
        yoke = self.region("NECK", "COLLAR", "SPINE3", "SPINE2", "SHOULDER")
        outline = section(self.edges, self.rest[:, 2] - joint[2], yoke)
        point = sweep(outline, self.rest, joint, TO_SHOULDER_POINT * outwards, -Y, 1).on(self.rest)[0]
        centre = (self.joints[Joint.SPINE3] + 2 * self.joints[Joint[f"{side}_COLLAR"]]) / 3
        plane = section(self.edges, (self.rest - centre) @ np.cross(nape - centre, point - centre), yoke)
        return sweep(plane, self.rest, centre, nape - centre, point - centre, 6)
