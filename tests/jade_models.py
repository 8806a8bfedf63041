"""One small skinning-aware autoencoder for the tests to share, fitted when it is first asked for."""

from functools import cache

import numpy as np

from bodysmith.body.model import open_body
from bodysmith.body.rigging import model_to_rig
from bodysmith.datasets.sample import sample_set
from bodysmith.jade import skinned
from bodysmith.jade.settings import Skinning
from bodysmith.jade.space import autoencoder_to_model, load_space
from bodysmith.shape.template import align_bodies
from bodysmith.study.split import split_bodies


@cache
def split():
    return split_bodies(sample_set(), "synthetic[89]")


def fit_space(bodies, rig, **settings):
    model, _ = skinned.fit(Skinning(**settings), align_bodies(bodies, rig.rest), rig)
    return load_space(autoencoder_to_model(model, rig.rest.astype(np.float32)), rig)


@cache
def space():
    return fit_space(split()[0].spread(240), model_to_rig(open_body()))


@cache
def strangers():
    """Twenty centred bodies of each of the two held-out people, (2, 20, V, 3)."""
    held = split()[1]
    each = [held.select(np.flatnonzero(held.people == name)).spread(20).load() for name in np.unique(held.people)]
    return np.stack([space().centre(vertices)[0] for vertices in each])


def millimetres(first, second):
    return 1000 * np.linalg.norm(first - second, axis=-1).mean()
