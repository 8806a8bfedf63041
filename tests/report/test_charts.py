import numpy as np
import pytest
from scipy.spatial.distance import cdist

from bodysmith.report import charts, samples
from bodysmith.report.plates import Picture, gallery_plate
from bodysmith.report.samples import read_samples
from bodysmith.study.scoring import read_kept


@pytest.fixture
def panels(monkeypatch):
    """Makes a chart give its panels, undrawn."""
    monkeypatch.setattr(charts, "chart_plate", lambda panels, *layout: panels)


@pytest.mark.parametrize("count", [2, 30])
def test_scaling_recovers_points_in_a_plane(count):
    points = np.random.default_rng(0).normal(size=(count, 2))
    found = charts.classical_scaling(cdist(points, points))
    assert np.allclose(cdist(found, found), cdist(points, points))


def test_a_map_of_some_bodies_keeps_their_modes(run, monkeypatch):
    whole = charts.map_modes(run)
    monkeypatch.setattr(charts, "MAP_BODIES", 20)
    some = charts.map_modes(run)
    assert len(some.points) == 20 and np.array_equal(some.modes, whole.modes[some.rows])
    assert whole.modes[whole.centres].tolist() == list(range(len(run.metrics["data"]["modes"]["sizes"])))


def test_the_area_under_the_drawn_curve_is_the_cp_auc(run, panels):
    first = charts.curves_chart(run, {"dpca": read_samples(run, "dpca").coverage}, "dpca", "")[0].series
    assert [each.label for each in first] == ["dpca", "real 80/20 split", "real 20/80 split"]
    assert np.trapezoid(first[0].y, first[0].x) == pytest.approx(run.metrics["arms"]["dpca"]["cp_auc"], abs=0.005)


def test_histograms_put_rejected_samples_outside_the_limits(run, panels):
    outside = [
        panel.series[1].y[1:-1:2][np.abs(panel.series[1].x[1:-1:2] + 0.05) > 1].sum()
        for panel in charts.features_chart(run, "gpca", "")
    ]
    assert max(outside) <= 1 - run.metrics["arms"]["gpca"]["acceptance"] <= sum(outside)


def test_samples_decode_to_the_scored_ones_and_fewer_are_taken_among_many_bodies(run, monkeypatch):
    monkeypatch.setattr(samples, "MOST_PAIRS", 0)
    monkeypatch.setattr(samples, "FEWEST_QUERIES", 9)
    found, scores = read_samples(run, "jitter"), read_kept(run, "jitter")["scores"][:9]
    assert np.allclose(run.score_codes(run.arm_space("jitter"), found.codes).scores, scores, atol=1e-3)
    assert np.array_equal(found.neighbours, cdist(scores, run.real.scores).argmin(1))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_name_is_no_formula_and_may_be_in_any_script():
    picture = Picture(np.zeros((4, 3, 3), np.uint8), r"$\frac$ 山田")
    assert gallery_plate({"$^$": [[picture]]}, "").pdf.startswith(b"%PDF")
