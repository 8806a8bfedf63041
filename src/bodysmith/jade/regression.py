"""What changes with pose, told apart from what differs between people."""

import numpy as np

from bodysmith.arrays import Floats, Ints

BETWEEN = 0.1  # the weight of differences between people, which are all there is if each has one pose
PRIOR_BODIES = 100  # with this many, the ridge is twice what it is with very many


def fit_within_people(inputs: Floats, targets: Floats, people: Ints, ridge: float) -> Floats:
    """Ridge slopes (a, b) from inputs (n, a) to targets (n, b), mainly of each person's changes about their mean.

    `people` (n,) are numbered from zero.
    """
    means = np.zeros((people.max() + 1, inputs.shape[1]))
    np.add.at(means, people, inputs)
    own = (means / np.bincount(people)[:, None])[people]
    weighted = (inputs - own + BETWEEN**2 * (own - inputs.mean(0))) / len(inputs)
    gram = weighted.T @ inputs + ridge * (1 + PRIOR_BODIES / len(inputs)) * np.eye(inputs.shape[1])
    return np.asarray(np.linalg.solve(gram, weighted.T).astype(targets.dtype) @ targets)
