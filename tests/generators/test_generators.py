import numpy as np
import pytest
import torch

from bodysmith.generators.diffusion import DiffusionNetwork
from bodysmith.generators.generator import Generator, read_model, write_model
from bodysmith.generators.proposals import pcas_to_model
from bodysmith.generators.unet import UNet
from bodysmith.generators.vae import VaeNetwork
from bodysmith.settings import Diffusion, Vae, resolve
from bodysmith.shape.pca import Pca
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage
from bodysmith.study.kinds import load_sampler


def pca(mean, axes, spread):
    return Pca(np.zeros((1, 3)), np.array([mean], float), np.eye(3)[axes], np.array(spread), 1.0)


def test_dpca_draws_equally_from_each_modes_gaussian():
    space = pca([1, 0, 0], [0, 1], [1, 1])
    modes = [pca([5, 0, 0], [1], [2.0]), pca([1, 9, 0], [0, 2], [0.5, 7]), pca([0, 0, 0], [], [])]
    generator = Generator(space, load_sampler(pcas_to_model(modes, space), "cpu"))
    codes = np.concatenate([generator.draw(0, block)[1] for block in range(12)]).reshape(-1, 3, 2)
    np.testing.assert_allclose(codes.mean(0), [[4, 0], [0, 9], [-1, 0]], atol=0.15)
    np.testing.assert_allclose(codes.std(0), [[0, 2], [0.5, 0], [0, 0]], atol=0.1)


@pytest.mark.parametrize(
    ("network", "settings"),
    [
        (DiffusionNetwork, Diffusion(steps=600, width=32, learning_rate=5e-3)),
        (VaeNetwork, Vae(steps=2000, learning_rate=3e-3, width=32)),
    ],
)
def test_a_stored_network_draws_a_curved_distribution_unclipped(tmp_path, network, settings):
    rng = np.random.default_rng(0)
    along = rng.uniform(-1, 1, 1000)
    codes = np.column_stack([20 * along, 50 + 9 * along**2])
    stage = Stage(Location.of(tmp_path), "")
    write_model(stage, network.fit(settings, codes, 0)[0])
    generator = Generator(None, load_sampler(read_model(stage), "cpu"))
    drawn = generator.draw(0, 1)[1]
    assert np.median(np.abs(drawn[:, 1] - 50 - 9 * (drawn[:, 0] / 20) ** 2)) < 1.2  # about 3 if the curve is ignored
    np.testing.assert_allclose(drawn.std(0), codes.std(0), rtol=0.2)
    assert not np.array_equal(generator.draw(1, 1)[1], drawn)
    np.testing.assert_array_equal(generator.draw(0, 1)[1], drawn)


@pytest.mark.parametrize("dimension", [3, 25, 40])
def test_the_u_net_takes_any_number_of_scores(dimension):
    network = UNet(Diffusion(width=4), dimension)
    assert network(torch.randn(6, dimension), torch.tensor([7])).shape == (6, dimension)


def test_the_papers_u_net_has_its_widths_and_its_1000_epochs():
    settings = resolve("paper").diffusion
    with torch.device("meta"):
        network = UNet(settings, 25)
    widths = {layer.out_channels for layer in network.modules() if isinstance(layer, torch.nn.Conv2d)}
    assert (network.side, widths) == (5, {1, 128, 256, 512})
    assert settings.for_rows(16_498).steps * 128 == pytest.approx(1000 * 0.8 * 16_498, abs=128)
