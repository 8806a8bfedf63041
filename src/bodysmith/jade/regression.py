"""What changes with pose, told apart from what differs between people."""

import numpy as np

from bodysmith.arrays import Floats, Ints

BETWEEN = 0.1  # the weight of differences between people, which are all there is if each has one pose
PRIOR_BODIES = 100  # with this many, the ridge is twice what it is with very many


def fit_within_people(inputs: Floats, targets: Floats, people: Ints, ridge: float, relevance: Floats) -> Floats:
    """Ridge slopes (m, a, 3) from inputs (n, a) to m vectors (n, m, 3), mainly of each person's own changes.

    `people` (n,) are numbered from zero. `relevance` (m, a), from 0 to 1, is how large each slope is expected to be.
    """
    means = np.zeros((people.max() + 1, inputs.shape[1]))
    np.add.at(means, people, inputs)
    own = (means / np.bincount(people)[:, None])[people]
    weighted = (inputs - own + BETWEEN**2 * (own - inputs.mean(0))) / len(inputs)
    gram = relevance[:, :, None] * (weighted.T @ inputs) * relevance[:, None]
    gram += ridge * (1 + PRIOR_BODIES / len(inputs)) * np.eye(inputs.shape[1])
    moments = np.tensordot(weighted.T.astype(targets.dtype), targets, 1).swapaxes(0, 1)
    return np.asarray(relevance[..., None] * np.linalg.solve(gram, relevance[..., None] * moments), targets.dtype)
