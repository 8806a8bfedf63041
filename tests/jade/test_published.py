from dataclasses import replace

import numpy as np
import pytest
import torch

from bodysmith.body.model import open_body
from bodysmith.body.rigging import model_to_rig
from bodysmith.datasets.sample import sample_set
from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.jade import published
from bodysmith.jade.latents import Latents
from bodysmith.jade.published_networks import PointNet
from bodysmith.jade.published_settings import Published
from bodysmith.shape.template import align_bodies

SMALL = Published(
    steps=4, batch=8, parts=1, learning_rate=4e-3, features=16, spacing=0.15, pointnet=64, heads=1, depth=1, outputs=12
)


@pytest.fixture(scope="module")
def rig():
    return model_to_rig(open_body())


@pytest.fixture(scope="module")
def bodies():
    some = align_bodies(sample_set().spread(24), open_body().template)
    return arrays_to_bodies(some.load(), some.faces, people=some.people)


def centred(rig, bodies):
    return bodies.load() - rig.joints(bodies.load())[:, :1]


def test_the_defaults_are_the_papers():
    paper = Published()
    assert (paper.batch * paper.parts, paper.learning_rate, paper.features) == (256, 1e-3, 128)
    assert (paper.conditioning, paper.spacing) == ("concat", 0)


def test_pointnet_has_the_values_and_gradients_of_a_plain_maximum():
    torch.manual_seed(0)
    network, points = PointNet(32), torch.randn(3, 2000, 3)
    fast, plain = network(points), network.last(network.shared(points)).amax(1)
    torch.testing.assert_close(fast, plain)
    gradients = (torch.autograd.grad(each.square().sum(), list(network.parameters())) for each in (fast, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_pairs_are_two_poses_of_one_person_wherever_there_are_two():
    people = np.array(["b", "a", "lone", "b", "a", "b"])
    (first, second), same = published.pair_drawer(people)(np.random.default_rng(0), 300)
    assert np.array_equal(same, people[first] != "lone") and set(first) == set(range(6))
    assert (people[first] == people[second])[same].all() and (first != second)[same].all()


def test_it_learns_vertices_and_joints(rig, bodies):
    model, losses = published.fit(replace(SMALL, steps=150), bodies, rig, 0)
    autoencoder, truth = published.load(model, rig), centred(rig, bodies)
    latents = autoencoder.encode(truth)
    assert latents.intrinsics.shape == (24, 24, 16) and losses[-1] < losses[0] / 2
    for ours, true in ((autoencoder.decode(latents), truth), (latents.extrinsics, rig.joints(truth))):
        assert np.linalg.norm(ours - true, axis=2).mean() < 0.6 * np.linalg.norm(true.mean(0) - true, axis=2).mean()


@pytest.mark.parametrize("conditioning", ["concat", "add", "cross-attention"])
def test_each_decoder_reads_both_latents(rig, bodies, conditioning):
    autoencoder = published.load(published.fit(replace(SMALL, conditioning=conditioning), bodies, rig, 0)[0], rig)
    latents = autoencoder.encode(centred(rig, bodies)[::12])
    e, h, plain = latents.extrinsics, latents.intrinsics, autoencoder.decode(latents)
    for mixed in (Latents(e[::-1], h), Latents(e, h[::-1])):
        assert np.abs(autoencoder.decode(mixed) - plain).max() > 1e-6


def test_the_swap_loss_is_off_where_each_person_has_one_pose(rig, bodies):
    def curve(some, weight):
        return published.fit(replace(SMALL, steps=1, swap_weight=weight), some, rig, 0)[1]

    strangers = replace(bodies, people=bodies.names)
    assert curve(strangers, 1) == curve(strangers, 0) and curve(bodies, 1) > curve(bodies, 0)


def test_a_resumed_training_ends_as_an_unbroken_one(rig, bodies):
    states = []
    whole = published.fit(SMALL, bodies, rig, 3, report=lambda progress: states.append(progress.state()))[0]
    resumed = published.fit(SMALL, bodies, rig, 3, state=states[1])[0]
    assert all(np.array_equal(tensor, resumed.tensors[name]) for name, tensor in whole.tensors.items())
