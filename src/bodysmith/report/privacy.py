"""Which generated bodies a public page may show. Every body on report.html has passed `are_public`."""

import numpy as np

from bodysmith.arrays import Bools, Floats
from bodysmith.geometry.rigid import aligned_distance
from bodysmith.geometry.space import Codec
from bodysmith.metrics.neighbours import nearest
from bodysmith.study.run import Run

MARGIN = 0.005  # metres of mean vertex distance: five times what the guards call a copy
CANDIDATES = 8  # training bodies nearest in global scores, which are then compared vertex by vertex
TRIES = 8  # for each body that is wanted


def are_public(run: Run, arm: str, vertices: Floats) -> Bools:
    """Which of an arm's samples (n, V, 3) lie MARGIN from every training body, raw or projected.

    None of a control's are public, since a control may be real people who were barely moved.
    """
    public, space = np.zeros(len(vertices), bool), run.arm_space(arm)
    finite = np.flatnonzero(np.isfinite(vertices).all((1, 2)))
    if run.arm(arm).control or not len(finite):
        return public
    candidates = nearest(run.space.encode(vertices[finite]), run.real.scores, CANDIDATES)[1]
    for row, near in zip(finite, candidates, strict=True):
        raw = run.bodies.read(near)
        gaps = aligned_distance(raw, vertices[row])
        projected = [run.space.decode(run.real.scores[near])]
        if space is not run.space and isinstance(space, Codec):  # whose encoding may be slow
            projected.append(space.decode(space.encode(raw[[gaps.argmin()]])))
        public[row] = min(gaps.min(), aligned_distance(np.concatenate(projected), vertices[row]).min()) >= MARGIN
    return public


def first_public(run: Run, arm: str, codes: Floats, count: int) -> dict[int, Floats]:
    """The rows and vertices of the first `count` codes that may be shown, or fewer if they are scarce."""
    found: dict[int, Floats] = {}
    for start in range(0, min(len(codes), TRIES * count), count):
        vertices = run.arm_space(arm).decode(codes[start : start + count])
        public = np.flatnonzero(are_public(run, arm, vertices))[: count - len(found)]
        found |= {start + row: vertices[row] for row in public.tolist()}
        if len(found) == count:
            break
    return found
