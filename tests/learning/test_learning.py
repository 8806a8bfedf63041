import numpy as np
import pytest
import torch

from bodysmith.generators.diffusion import DiffusionNetwork
from bodysmith.learning.samplers import karras_sigmas, sample_dpm_solver
from bodysmith.settings import Diffusion


def test_the_sampler_follows_the_exact_flow_of_a_gaussian_to_second_order():
    noise = torch.linspace(-2, 2, 9, dtype=torch.float64)[:, None]

    def error(steps):
        drawn = sample_dpm_solver(lambda x, sigma: x * 0.25 / (0.25 + sigma**2), noise, karras_sigmas(steps))
        return float((drawn - 0.5 * noise).abs().max())

    assert error(24) < 0.03
    assert error(48) < error(24) / 3


def test_a_resumed_training_ends_with_the_same_weights():
    codes, settings, states = np.random.default_rng(0).normal(size=(50, 3)), Diffusion(steps=100, width=8), []
    whole, curve = DiffusionNetwork.fit(settings, codes, 3, report=lambda at: states.append(at.state()))
    resumed, resumed_curve = DiffusionNetwork.fit(settings, codes, 3, state=states[20])
    assert resumed_curve == pytest.approx(curve)
    for name, tensor in whole.tensors.items():
        np.testing.assert_array_equal(resumed.tensors[name], tensor)
