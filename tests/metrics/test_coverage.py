import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import mannwhitneyu

from bodysmith.metrics.coverage import Coverage, compare, effective_auc
from bodysmith.metrics.neighbours import nearest
from bodysmith.metrics.scores import acceptance_figures
from bodysmith.metrics.splits import split_table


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


@pytest.mark.parametrize(
    ("rejected", "count", "rate", "cp_auc", "eauc"),
    [  # Tables A1 and 4 of the augmentation paper
        ((80_737, 5_204, 238), 100_000, 13.82, 0.835, 0.115),
        ((11_648, 2_664, 607), 45_000, 66.85, 0.741, 0.495),
        ((13_304, 1_768, 244), 40_000, 61.71, 0.815, 0.503),
        ((1_763, 697, 129), 40_000, 93.53, 0.608, 0.569),
        ((9_250, 2_285, 279), 40_000, 70.47, 0.807, 0.569),
        ((3_875, 1_243, 355), 40_000, 86.32, 0.871, 0.752),
        ((1_044, 1_041, 78), 40_000, 94.59, 0.600, 0.568),
    ],
)
def test_the_papers_counts_give_its_rates_and_eaucs(rejected, count, rate, cp_auc, eauc):
    acceptance = acceptance_figures(np.array([count - sum(rejected), *rejected]))["acceptance"]
    assert 100 * acceptance == pytest.approx(rate, abs=0.005001)
    assert round(effective_auc(acceptance, cp_auc), 3) == eauc


def test_real_splits_have_the_papers_sizes_and_a_half_at_fifty_fifty():
    table = {row["percent"]: row for row in split_table(np.random.default_rng(0).normal(size=(4498, 4)))}
    assert [(table[each]["target"], table[each]["pseudo_generated"]) for each in (95, 80, 20, 5)] == [
        (4273, 225),
        (3598, 900),
        (899, 3599),
        (224, 4274),
    ]
    assert table[50]["cp_auc"] == pytest.approx(0.5, abs=0.01)
    assert (np.diff([row["cp_auc"] for row in table.values()]) > 0).all()
