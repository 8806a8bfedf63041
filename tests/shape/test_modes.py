import numpy as np
import pytest
from scipy.spatial.distance import cdist

from bodysmith.errors import InputError
from bodysmith.shape.modes import find_modes


def blobs(sizes, strays=0):
    rng = np.random.default_rng(0)
    points = [rng.normal(size=(size, 20)) + 12 * np.eye(20)[blob] for blob, size in enumerate(sizes)]
    points = np.concatenate([*points, 40 * rng.normal(size=(strays, 20))])
    return cdist(points, points)


def test_planted_clusters_are_found_and_strays_are_outliers():
    modes = find_modes(blobs([120, 80, 50, 30], strays=6))
    np.testing.assert_array_equal(modes.labels, np.repeat([0, 1, 2, 3, -1], [120, 80, 50, 30, 6]))
    np.testing.assert_array_equal(modes.labels[modes.centres], range(4))


def test_one_cloud_is_one_mode():
    assert len(find_modes(blobs([60])).centres) == 1


def test_the_count_can_be_fixed():
    assert len(find_modes(blobs([60, 50, 40]), count=2).centres) == 2
    with pytest.raises(InputError, match="at most"):
        find_modes(blobs([4, 4]), count=6)


def test_a_matrix_too_large_to_hold_is_clustered_in_strips(monkeypatch):
    monkeypatch.setattr("bodysmith.shape.modes.SAMPLE", 100)
    distances = blobs([150, 90, 61])
    modes = find_modes(lambda: iter(np.array_split(distances, 7)))
    np.testing.assert_array_equal(modes.labels, find_modes(distances).labels)
    assert np.mean(modes.labels == np.repeat([0, 1, 2], [150, 90, 61])) > 0.75
