import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.geometry.rigid import transform
from bodysmith.shape.pca import fit_local_pca, fit_pca
from bodysmith.shape.template import align_bodies, find_template


def scattered(count):
    rng = np.random.default_rng(0)
    base, directions = rng.normal(size=(100, 3)), rng.normal(size=(90, 100, 3)) / 50
    shapes = base + np.tensordot(rng.normal(size=(count, 90)) * 0.92 ** np.arange(90), directions, 1)
    moved = [Rotation.random(rng=rng).apply(shape) + rng.normal(size=3) for shape in shapes]
    return arrays_to_bodies(np.array(moved), np.array([[0, 1, 2]]))


def fitted(bodies, components=25):
    template = find_template(bodies)
    aligned = align_bodies(bodies, template)
    return aligned, fit_pca(aligned, template, components)


def test_pca_equals_a_full_svd_of_the_aligned_bodies():
    bodies = scattered(300)
    aligned, pca = fitted(bodies)
    rows = aligned.load().reshape(300, -1).astype(float)
    _, singular, basis = np.linalg.svd(rows - rows.mean(0), full_matrices=False)
    np.testing.assert_allclose(pca.spread, singular[:25] / np.sqrt(300), rtol=1e-4)
    np.testing.assert_allclose(np.abs(pca.basis @ basis[:25].T), np.eye(25), atol=1e-2)
    assert pca.explained == pytest.approx((singular[:25] ** 2).sum() / (singular**2).sum(), rel=1e-4)
    np.testing.assert_allclose(pca.mean, pca.template, atol=1e-4)
    np.testing.assert_allclose(transform(aligned.load(), aligned.to_input), bodies.load(), atol=1e-5)


def test_few_bodies_give_fewer_components_and_are_rebuilt_exactly():
    bodies = scattered(6)
    aligned, pca = fitted(bodies)
    assert pca.dimension == 5
    np.testing.assert_allclose(pca.decode(pca.encode(bodies.load())), aligned.load(), atol=1e-4)


def test_each_mode_is_fitted_to_its_own_members():
    aligned, pca = fitted(scattered(20))
    first, second = (fit_local_pca(aligned.select(np.arange(*rows)), pca.template, 25, 1) for rows in ((10,), (10, 14)))
    assert (first.dimension, second.dimension) == (9, 3)
    np.testing.assert_allclose(second.mean, aligned.load()[10:14].mean(0), atol=5e-3)
