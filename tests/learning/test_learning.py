import numpy as np
import pytest
import torch

from bodysmith.generators.diffusion import DiffusionNetwork
from bodysmith.generators.unet import UNet
from bodysmith.learning.epochs import shuffled_batches, split_rows
from bodysmith.learning.loop import train
from bodysmith.learning.samplers import karras_sigmas, sample_dpm_solver, sample_flow
from bodysmith.learning.validation import Validation
from bodysmith.settings import Diffusion, Training


def test_the_sampler_follows_the_exact_flow_of_a_gaussian_to_second_order():
    noise = torch.linspace(-2, 2, 9, dtype=torch.float64)[:, None]

    def error(steps):
        drawn = sample_dpm_solver(lambda x, sigma: x * 0.25 / (0.25 + sigma**2), noise, karras_sigmas(steps))
        return float((drawn - 0.5 * noise).abs().max())

    assert error(24) < 0.03
    assert error(48) < error(24) / 3


def test_the_few_step_sampler_follows_the_exact_flow_of_a_gaussian_to_second_order_too():
    noise = torch.linspace(-2, 2, 9, dtype=torch.float64)[:, None]

    def network(scaled, level):  # the best one, for a spread of a half
        sigma = (4 * level).exp()
        return scaled * (0.25 * (1 + sigma**2) / (0.25 + sigma**2) - 1) / sigma

    def error(steps):
        exact = 0.5 * noise / np.hypot(0.5 * np.cos(1.4), np.sin(1.4))
        return float((sample_flow(network, noise, steps) - exact).abs().max())

    assert error(10) < 0.02
    assert error(80) < error(40) / 3.5


@pytest.mark.parametrize("network", [DiffusionNetwork, UNet])
@pytest.mark.parametrize("changes", [{}, {"validation": 0.2, "keep": "best", "batch": 8, "learning_rate": 0.05}])
def test_a_resumed_training_ends_with_the_same_weights(network, changes):
    codes, states = np.random.default_rng(0).normal(size=(50, 3)), []
    settings = Diffusion(steps=50, width=4, **changes)
    whole, curve = network.fit(settings, codes, 3, report=lambda at: states.append(at.state()))
    resumed, resumed_curve = network.fit(settings, codes, 3, state=states[20])
    assert resumed_curve == curve
    for name, tensor in whole.tensors.items():
        np.testing.assert_array_equal(resumed.tensors[name], tensor)


def test_the_weights_of_the_lowest_validation_loss_are_kept():
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    validation = Validation(lambda: (model.weight - 0.3).abs().sum(), 5, keeps_best=True)
    steady = Training(steps=100, learning_rate=0.01, schedule="constant", warm_up=0, ema=0)
    train(model, lambda batch, done: -model.weight.sum(), lambda rng, number: None, steady, 0, validation=validation)
    assert len(validation.losses) == 20 and model.weight.item() == pytest.approx(0.3, abs=1e-4)  # and not 1, the last


@pytest.mark.parametrize("size", [4, 25])
def test_each_epoch_meets_every_row_once_in_a_new_order(size):
    epochs = np.concatenate([*map(shuffled_batches(10, size, 0), range(100 // size))]).reshape(10, 10)
    assert (np.sort(epochs) == np.arange(10)).all() and len(np.unique(epochs, axis=0)) == 10


def test_the_papers_split_of_its_4498_bodies():
    learned, checked = split_rows(4498, 0.2)
    assert (len(learned), len(checked), len(np.union1d(learned, checked))) == (3598, 900, 4498)
