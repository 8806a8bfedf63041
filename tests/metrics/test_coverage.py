import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import mannwhitneyu

from bodysmith.metrics.coverage import Coverage, compare
from bodysmith.metrics.neighbours import nearest


def test_neighbours_equal_scipys_even_for_duplicates_far_from_the_origin():
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(3000, 25)) * 20 + 500).astype(np.float32)
    queries = np.concatenate([points[:50], points[50:100] + np.float32(1e-3), points[:900] + points[900:1800] - 500])
    distances, indices = nearest(queries, points, 2)
    expected = KDTree(points).query(queries, 2)
    np.testing.assert_allclose(distances, expected[0], rtol=1e-12)
    np.testing.assert_array_equal(indices, expected[1])
    assert nearest(queries, points[:1], 2)[0].shape == (1000, 1)


def test_cp_auc_is_the_mann_whitney_statistic_with_ties_as_half():
    rng = np.random.default_rng(1)
    first, second = np.sort(rng.integers(9, size=40)), np.sort(rng.integers(2, 12, size=70))
    assert Coverage(first, second).cp_auc() == pytest.approx(mannwhitneyu(second, first).statistic / 40 / 70)


def test_copies_and_an_even_split_both_score_a_half():
    points = np.random.default_rng(2).normal(size=(4000, 5))
    assert compare(points, points).cp_auc() == 0.5
    assert compare(points[:2000], points[2000:]).cp_auc() == pytest.approx(0.5, abs=0.02)


def test_radii_meet_their_definitions():
    curve = Coverage(np.arange(1.0, 11), np.arange(1.0, 11))
    assert (curve.coverage_radius(70), curve.novelty_radius(70)) == (7, 4)
    np.testing.assert_allclose(curve.coverage(np.array([6.99, 7])), [0.6, 0.7])
    np.testing.assert_allclose(curve.novelty(np.array([3.99, 4])), [0.7, 0.6])
