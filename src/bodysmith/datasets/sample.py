"""Synthetic data, made on demand from the open body (docs/open-body.md)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.body.model import open_body
from bodysmith.datasets.motions import MOTIONS
from bodysmith.datasets.people import Take, draw_person, record
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import Bodies

# Men and women in turn: height in metres, and body mass index.
BUILDS = (
    (1.78, 24.0), (1.64, 22.0), (1.86, 28.5), (1.57, 27.0), (1.70, 21.5),
    (1.73, 20.5), (1.75, 33.0), (1.66, 31.0), (1.90, 23.5), (1.69, 24.5),
)  # fmt: skip
PAPER_MOTIONS = ("punching", "jumping_jacks")
# Each person's frames. The paper's two motions add up to its 17 takes and 4,498 frames.
FRAMES = {
    "punching": (303, 262, 281, 247, 295, 270, 238, 289, 256, 277),
    "jumping_jacks": (251, 268, 0, 243, 272, 236, 0, 259, 251, 0),
}
OTHER_FRAMES = (240,) * len(BUILDS)
SKINNED_AT_ONCE = 8  # frames; more would fall out of the processor's cache


def sample_set(motions: Sequence[str] = PAPER_MOTIONS) -> Bodies:
    """Ten people doing these motions (of `motions.MOTIONS`). A take is the same whichever others are asked for."""
    return _takes_to_bodies(sample_takes(motions))


def sample_takes(motions: Sequence[str] = PAPER_MOTIONS) -> list[Take]:
    """The sample set's takes, in the order of its rows."""
    if not motions or not set(motions) <= set(MOTIONS):
        raise InputError(f"the sample set's motions are {', '.join(MOTIONS)}, not {list(motions)}")
    return [take for number in range(len(BUILDS)) for take in _takes_of(number, tuple(dict.fromkeys(motions)))]


def synthetic_people(count: int, seed: int = 0) -> Bodies:
    """Different people, 150 to 200 cm tall, in one pose each."""
    takes = synthetic_takes(count, seed)
    names = np.array([take.person.name for take in takes])
    return replace(_takes_to_bodies(takes), names=names, takes=names)


def synthetic_takes(count: int, seed: int = 0) -> list[Take]:
    """The one-frame takes behind `synthetic_people`."""
    takes = []
    for number in range(count):
        rng = np.random.default_rng([1, seed, number])
        height = rng.uniform(1.5, 2.0)
        male = bool(height + rng.normal(0, 0.07) > 1.72)
        person = draw_person(f"synthetic{number:03d}", male, height, rng.triangular(19, 23, 35), rng)
        takes.append(record(person, list(MOTIONS)[number % len(MOTIONS)], 1, rng))
    return takes


def true_joints(takes: Sequence[Take]) -> Floats:
    """The joints (n, 24, 3) of every row that these takes make."""
    return np.concatenate([take.joints() for take in takes])


@cache
def _takes_of(number: int, motions: tuple[str, ...]) -> list[Take]:
    person = draw_person(f"synthetic{number}", number % 2 == 0, *BUILDS[number], np.random.default_rng(number))
    return [
        record(person, motion, frames, np.random.default_rng([2, number, *motion.encode()]))
        for motion in motions
        if (frames := FRAMES.get(motion, OTHER_FRAMES)[number])
    ]


def _takes_to_bodies(takes: Sequence[Take]) -> Bodies:
    lengths = [len(take.transforms) for take in takes]
    return Bodies(
        faces=open_body().faces,
        vertex_count=len(open_body().template),
        read=partial(_skin_rows, takes),
        names=np.array([f"{take.name}/{frame:04d}" for take in takes for frame in range(len(take.transforms))]),
        people=np.repeat([take.person.name for take in takes], lengths),
        takes=np.repeat([take.name for take in takes], lengths),
        to_input=np.broadcast_to(np.eye(4), (sum(lengths), 4, 4)),
    )


def _skin_rows(takes: Sequence[Take], rows: Ints) -> Floats:
    starts = np.cumsum([0, *(len(take.transforms) for take in takes)])
    rows = np.arange(starts[-1])[rows]
    owners = np.searchsorted(starts, rows, "right") - 1
    vertices = np.empty((len(rows), *open_body().template.shape), np.float32)
    for owner in np.unique(owners):
        own = np.flatnonzero(owners == owner)
        for batch in np.split(own, range(SKINNED_AT_ONCE, len(own), SKINNED_AT_ONCE)):
            vertices[batch] = takes[owner].vertices(rows[batch] - starts[owner])
    return vertices
