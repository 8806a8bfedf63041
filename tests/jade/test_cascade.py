import weakref
from functools import cache

import numpy as np
import pytest
import torch
from jade_models import space, split

from bodysmith.body.skeleton import PARENTS
from bodysmith.jade import cascade
from bodysmith.jade.latents import Latents
from bodysmith.jade.settings import Cascade
from bodysmith.jade.space import codes_to_latents
from bodysmith.jade.whitening import Whitening, nearest_strangers


@cache
def few():
    """Latents of 48 bodies, and their people."""
    bodies = split()[0].spread(48)
    return codes_to_latents(space().encode(bodies.load())), np.unique(bodies.people, return_inverse=True)[1]


def one_shard(latents, people):
    return cascade.LatentShards(1, lambda shard: latents, people)


@cache
def trained():
    return cascade.fit(Cascade(steps=600, width=96, batch=64, learning_rate=6e-3), one_shard(*few()), 0)[0]


def draw(model, count, skeletons=None):
    return codes_to_latents(cascade.load_sampler(model, "cpu", skeletons)(np.random.default_rng(0), np.arange(count)))


def lengths(joints):
    return np.linalg.norm(joints[:, 1:] - joints[:, PARENTS[1:]], axis=2)


def test_samples_from_a_few_bodies_are_as_varied_as_they_are_but_are_none_of_them():
    real, drawn = few()[0].extrinsics, draw(trained(), 500).extrinsics
    assert drawn.var(0).sum() == pytest.approx(real.var(0).sum(), rel=0.25)
    np.testing.assert_allclose(lengths(drawn).mean(0), lengths(real).mean(0), rtol=0.04)
    assert np.linalg.norm(drawn[:, None] - real, axis=3).mean(2).min() > 0.002


def test_features_are_drawn_for_the_given_skeleton_and_suit_it():
    real = few()[0]
    drawn = draw(trained(), 96, real.extrinsics)
    np.testing.assert_array_equal(drawn.extrinsics, np.tile(real.extrinsics, (2, 1, 1)))
    first, second = np.split(drawn.intrinsics, 2)
    own, other = (np.square(first - each).mean() for each in (real.intrinsics, np.roll(real.intrinsics, 24, 0)))
    assert np.square(first - second).mean() > 0 and own < other / 2


def test_the_blur_keeps_the_covariance_and_spares_what_people_share():
    torch.manual_seed(0)
    people = np.repeat(np.arange(8), 200)
    rows = torch.stack([30 * torch.randn(200).repeat(8), torch.randn(8)[people]], 1)  # the same poses, and a size
    whitening = Whitening(2, 2)
    whitening.fit(rows)
    scores, (some, others) = whitening(rows), nearest_strangers(rows, people)
    whitening.fit_blur(scores[some] - scores[others], 1.0, len(rows))
    blurred = whitening.blur(scores)
    torch.testing.assert_close(blurred.T.cov(), torch.eye(2), atol=0.08, rtol=0)
    pose, size = (blurred - scores).std(0)
    assert pose < 0.05 < 0.2 < size


def test_two_million_frames_stream_by_with_one_shard_in_memory():
    (latents, people), alive, seen = few(), weakref.WeakSet(), []

    class Held(np.ndarray):
        __hash__ = object.__hash__

    def read(shard):
        assert len(alive) <= 1
        alive.add(features := latents.intrinsics[..., :4].copy().view(Held))
        seen.append(shard)
        return Latents(latents.extrinsics, features)

    shards = 2_000_000 // 8_192 + 1
    cascade.fit(Cascade(steps=2 * shards, width=32, depth=1, batch=4), cascade.LatentShards(shards, read, people), 0)
    assert seen == [0, *range(shards)]


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_a_resumed_cascade_ends_with_the_same_weights(method):
    settings, states = Cascade(method=method, steps=10, width=32, depth=1, batch=4), []
    whole, _ = cascade.fit(settings, one_shard(*few()), 1, report=lambda at: states.append(at.state()))
    resumed, _ = cascade.fit(settings, one_shard(*few()), 1, state=states[4])
    for name, tensor in whole.tensors.items():
        np.testing.assert_array_equal(resumed.tensors[name], tensor)


def test_the_papers_cascade_learns_features_that_follow_the_skeleton():
    signs = np.tile([1, -1], 16).astype(np.float32)[:, None, None]
    latents = Latents(signs * few()[0].extrinsics[:1], 5 + signs * np.ones((1, 24, 2), np.float32))
    settings = Cascade(method="paper", steps=300, width=32, depth=1, batch=16, learning_rate=5e-3)
    drawn = draw(cascade.fit(settings, one_shard(latents, np.arange(32)), 0)[0], 4, latents.extrinsics)
    np.testing.assert_allclose(drawn.intrinsics.mean((1, 2)), [6, 4, 6, 4], atol=0.5)
