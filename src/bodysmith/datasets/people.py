"""Synthetic people: the open body with a shape, quirks of their own, and flesh that lags behind a motion."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from bodysmith.arrays import Floats, Ints
from bodysmith.body.model import male_shape, open_body
from bodysmith.body.skeleton import Joint
from bodysmith.body.skinning import joint_transforms, skin
from bodysmith.datasets.motions import FRAME_RATE, perform
from bodysmith.datasets.puppet import channels_to_pose

DENSITY = 1000  # kilograms a cubic metre
# Belly, breasts, buttocks, thighs and upper arms: the part that carries each, its centre on the template's
# left side and its radius in metres, and the frequency at which it swings in hertz.
FLESH = (
    (Joint.PELVIS, (0.0, 1.0, 0.13), 0.1, 4.5),
    (Joint.SPINE2, (0.09, 1.24, 0.14), 0.06, 4.5),
    (Joint.PELVIS, (0.08, 0.89, -0.1), 0.08, 6.0),
    (Joint.LEFT_HIP, (0.11, 0.72, -0.02), 0.09, 7.0),
    (Joint.LEFT_SHOULDER, (0.25, 1.24, 0.0), 0.05, 8.0),
)


@dataclass(frozen=True)
class Person:
    name: str
    rest: Floats  # (V, 3) in the open body's rest pose
    softness: float  # about 1 for an average build


@dataclass(frozen=True)
class Take:
    """T frames of one person, as the few numbers from which any frame can be skinned."""

    person: Person
    name: str
    transforms: Floats  # (T, 24, 3, 4) from rest space to the world
    flesh: Floats  # (T, regions, 3) each soft region's displacement in rest space

    def vertices(self, frames: Ints) -> Floats:
        """(m, V, 3) for frames (m,)."""
        rest = self.flesh[frames].mT @ _flesh_regions()[0] + np.ascontiguousarray(self.person.rest.T)
        return skin(rest.mT, open_body().skin_weights, self.transforms[frames])

    def joints(self) -> Floats:
        """The joints (T, 24, 3) about which the body was posed."""
        return _carry(open_body().joint_regressor @ self.person.rest, self.transforms)


def draw_person(name: str, male: bool, height: float, mass_index: float, rng: Generator) -> Person:
    """Someone of this sex, height in metres and body mass index, and otherwise at random."""
    model, slopes = open_body(), _trait_slopes()
    betas = 0.75 * np.clip(rng.standard_normal(slopes.shape[1:]), -2, 2)
    wanted = np.array([1 if male else -1, height, mass_index])
    for _ in range(3):  # Newton's least step: the Gaussian conditioned on the three traits
        betas += np.linalg.pinv(slopes) @ (wanted - _traits(betas))
    rest = model.shaped(betas) + _ripples(rng, 1.2, 0.0035) + _ripples(rng, 0.2, 0.0012)
    rest[:, 1] -= rest[:, 1].min()
    rest *= height / rest[:, 1].max()
    return Person(name, rest.astype(np.float32), (mass_index / 26) ** 2 * rng.uniform(0.8, 1.2))


def record(person: Person, motion: str, frames: int, rng: Generator) -> Take:
    """One take of a person doing a motion of `motions.MOTIONS`."""
    lead_in = FRAME_RATE // 2  # for the flesh to start swinging
    joints = open_body().joint_regressor @ person.rest.astype(np.float64)
    rotations, shift = channels_to_pose(perform(motion, lead_in + frames + 1, rng), person.rest, joints)
    transforms = joint_transforms(joints, rotations)
    transforms[..., 3] += shift[:, None]
    flesh = _swing_flesh(person, transforms)
    kept = slice(lead_in, lead_in + frames)
    return Take(person, f"{person.name}/{motion}", transforms[kept].astype("f4"), flesh[kept].astype("f4"))


def _traits(betas: Floats) -> Floats:
    """Sex (1 for the average man, -1 for the average woman), height and body mass index."""
    model, male = open_body(), male_shape()
    vertices = model.shaped(betas).astype(np.float64)
    a, b, c = vertices[model.faces.T]
    height = vertices[model.template[:, 1].argmax(), 1]
    return np.array([betas @ male / (male @ male), height, DENSITY * np.vdot(a, np.cross(b, c)) / 6 / height**2])


@cache
def _trait_slopes() -> Floats:
    steps = np.eye(open_body().shape_directions.shape[2])
    return np.asarray((np.array([_traits(step / 10) for step in steps]) - _traits(0 * steps[0])).T * 10)


def _ripples(rng: Generator, wavelength: float, size: float) -> Floats:
    """A smooth random displacement (V, 3), neither symmetric nor in the model's shape space."""
    count = 24
    waves = rng.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, count))
    phases = (open_body().template @ waves + rng.uniform(0, 2 * np.pi, count)).astype(np.float32)
    return np.asarray(np.sin(phases) @ rng.normal(0, size * np.sqrt(2 / count), (count, 3)))


@cache
def _flesh_regions() -> tuple[Floats, Ints, Floats]:
    """Each soft region's share of every vertex (regions, V), its part and its frequency."""
    shares, parts, frequencies = [], [], []
    for part, (x, y, z), radius, hertz in FLESH:
        for side in (0, 1) if x else (0,):
            squares = np.square(open_body().template - (-x if side else x, y, z)).sum(1)
            shares.append(np.maximum(np.exp(-0.5 * squares / radius**2) - 0.02, 0))
            parts.append(part + side if part.name.startswith("LEFT") else part)
            frequencies.append(hertz)
    return np.array(shares, np.float32), np.array(parts), np.array(frequencies)


def _swing_flesh(person: Person, transforms: Floats) -> Floats:
    """Each region as a damped spring that its part's acceleration drives, (T, regions, 3)."""
    shares, parts, hertz = _flesh_regions()
    carriers = transforms[:, parts]
    path = _carry(shares @ person.rest / shares.sum(1, keepdims=True), carriers)
    acceleration = np.gradient(np.gradient(path, axis=0), axis=0) * FRAME_RATE**2
    length = len(path) + FRAME_RATE  # padding, so that the end does not ring into the start
    ratio = np.fft.rfftfreq(length, 1 / FRAME_RATE)[:, None] / hertz
    response = -1 / ((2 * np.pi * hertz) ** 2 * (1 - ratio**2 + 0.5j * ratio))
    lag = np.fft.irfft(np.fft.rfft(acceleration, length, 0) * response[..., None], length, 0)[: len(path)]
    limit = 0.014 * person.softness
    return np.asarray(limit * np.tanh((lag[..., None, :] @ carriers[..., :3])[..., 0, :] / 0.02))


def _carry(points: Floats, transforms: Floats) -> Floats:
    """Points (k, 3), each moved by its own transform (T, k, 3, 4)."""
    return np.asarray((transforms[..., :3] @ points[..., None])[..., 0] + transforms[..., 3])
