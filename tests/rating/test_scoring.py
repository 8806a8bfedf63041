"""Every rating here is made up by the test. No person rated anything."""

import csv
import io
import itertools

import krippendorff
import numpy as np
import pytest
from scipy import stats

from bodysmith.rating.key import Item, Key
from bodysmith.rating.ratings import CANNOT_TELL, NOT_VALID, UNRATED, VALID, Ratings
from bodysmith.rating.scoring import score_ratings
from bodysmith.rating.statistics import wilson_interval
from bodysmith.rating.tables import score_files, table_2, table_a3

# Table A3 of the augmentation paper, less the bootstrap, which needs each rater's own counts.
PAPER = {
    "diffusion": ["87.9 (262/298)", "[83.7, 91.1]", "57.2 (171/299)", "[51.5, 62.7]", "+30.7"],
    "diffusion-gpca": ["72.7 (218/300)", "[67.4, 77.4]", "32.4 (97/299)", "[27.4, 37.9]", "+40.2"],
    "diffusion-dpca": ["84.2 (250/297)", "[79.6, 87.9]", "59.3 (178/300)", "[53.7, 64.7]", "+24.8"],
    "diffusion-selfaug": ["88.9 (265/298)", "[84.9, 92.0]", "65.7 (197/300)", "[60.1, 70.8]", "+23.3"],
    "overall": ["83.4 (995/1193)", "[81.2, 85.4]", "53.7 (643/1198)", "[50.8, 56.5]", "+29.7"],
}


def study(votes, arms=("a",)):
    """Votes (raters, items), whose items are each arm's accepted bodies and then as many rejected."""
    votes = np.array(votes)
    kinds = itertools.product(arms, (True, False), range(votes.shape[1] // len(arms) // 2))
    items = [Item(f"item{number}", *kind) for number, kind in enumerate(kinds)]
    ratings = Ratings([f"test{number}" for number in range(len(votes))], votes, [])
    return Key("study", 0, False, dict.fromkeys(arms, 0), [], items), ratings


def score(votes):
    return score_ratings(*study(votes))


def test_the_papers_counts_give_its_rates_gaps_and_wilson_intervals():
    arms, blocks = list(PAPER)[:4], []
    for cell in (PAPER[arm][column] for arm in arms for column in (0, 2)):
        valid, judged = map(int, cell.split()[1].strip("()").split("/"))
        blocks.append(np.repeat([VALID, NOT_VALID, CANNOT_TELL], [valid, judged - valid, 300 - judged]).reshape(50, 6))
    key, ratings = study(np.vstack(blocks).T, arms)
    scores = score_ratings(key, ratings)
    full = {row[0].text: [row[column].text for column in (1, 2, 4, 5, 7)] for row in table_a3(scores).cells}
    assert full == PAPER
    for name, accepted, rejected, gap in table_2(scores).cells:
        shown = [accepted.text, accepted.reach, rejected.text, rejected.reach, gap.text]
        assert shown == [cell.partition(" (")[0] for cell in PAPER[name.text]]

    files = score_files(key, ratings, scores)
    last = list(csv.DictReader(io.StringIO(files["table-a3.csv"])))[-1]
    assert (last["accepted_valid"], last["accepted_judged"], last["accepted_cannot_tell"]) == ("995", "1193", "7")
    assert float(last["rejected_wilson_low"]) == pytest.approx(0.508, abs=5e-4)
    assert float(last["gap"]) == pytest.approx(0.297, abs=5e-4)
    assert "83.4 (995/1193)" in files["table-a3.tex"]
    assert sum(int(row["valid"]) for row in csv.DictReader(io.StringIO(files["items.csv"]))) == 995 + 643


@pytest.mark.parametrize(("valid", "judged"), [(0, 1), (1, 1), (0, 40), (40, 40), (13, 29)])
def test_wilson_agrees_with_scipy(valid, judged):
    expected = stats.binomtest(valid, judged).proportion_ci(method="wilson")
    assert wilson_interval(valid, judged) == pytest.approx(list(expected))


def noisy_votes(rng, raters, missing):
    leaning = rng.uniform(-0.3, 0.3, (raters, 1)) + np.repeat([0.7, 0.4], 30) + rng.uniform(-0.4, 0.4, 60)
    votes = (rng.random((raters, 60)) < leaning).astype(int)
    return np.where(rng.random(votes.shape) < missing, rng.choice([CANNOT_TELL, UNRATED], votes.shape), votes)


@pytest.mark.parametrize("raters", [2, 3, 6])
@pytest.mark.parametrize("missing", [0, 0.1, 0.6])
def test_alpha_agrees_with_the_krippendorff_package(raters, missing):
    votes = noisy_votes(np.random.default_rng(raters), raters, missing)
    expected = krippendorff.alpha(np.where(votes < 0, np.nan, votes), level_of_measurement="nominal")
    assert score(votes)["agreement"]["alpha"] == pytest.approx(expected)


def test_the_bootstrap_agrees_with_scipy_resampling_whole_raters():
    votes = noisy_votes(np.random.default_rng(0), 8, 0.1)

    def share(raters, items):
        return (votes[raters, items] == VALID).sum() / (votes[raters, items] >= 0).sum()

    def interval(figure):
        found = stats.bootstrap([np.arange(8)], figure, method="percentile", random_state=np.random.default_rng(1))
        return pytest.approx(list(found.confidence_interval), abs=0.01)

    overall = score(votes)["overall"]
    assert overall["accepted"]["bootstrap"] == interval(lambda raters: share(raters, slice(30)))
    assert overall["gap_bootstrap"] == interval(lambda raters: share(raters, slice(30)) - share(raters, slice(30, 60)))


def test_majorities_leave_out_ties_and_give_kappa():
    yes, no = [VALID, VALID, NOT_VALID], [NOT_VALID, CANNOT_TELL, UNRATED]
    tie, unsure = [VALID, NOT_VALID, CANNOT_TELL], [CANNOT_TELL] * 3
    accepted, rejected = [yes] * 20 + [no] * 5 + [tie, unsure], [yes] * 10 + [no] * 15 + [tie, tie]
    agreement = score(np.transpose(accepted + rejected))["agreement"]
    # 35 of 50 agree, and chance gives 0.5 * 0.6 + 0.5 * 0.4.
    assert (agreement["decidable"], agreement["majority"], agreement["kappa"]) == pytest.approx((50, 0.7, 0.4))


def test_one_rater_has_no_alpha_and_no_bootstrap():
    scores = score([[VALID, VALID, VALID, NOT_VALID]])
    assert scores["overall"]["gap"] == 0.5
    assert scores["overall"]["accepted"]["bootstrap"] is scores["agreement"]["alpha"] is None
    assert "one rater" in scores["notes"][0]


def test_unanimous_raters():
    same = score([[VALID] * 4] * 3)
    assert same["agreement"] == {"decidable": 4, "majority": 0.5, "kappa": 0, "alpha": None}
    assert same["overall"]["accepted"]["bootstrap"] == [1, 1] and "Alpha is undefined" in same["notes"][0]
    right = score([[VALID, VALID, NOT_VALID, NOT_VALID]] * 3)
    assert right["agreement"] == {"decidable": 4, "majority": 1, "kappa": 1, "alpha": 1}


@pytest.mark.filterwarnings("error")
def test_raters_who_cannot_tell_leave_empty_cells():
    key, ratings = study([[CANNOT_TELL] * 4] * 2)
    scores = score_ratings(key, ratings)
    assert scores["overall"]["gap"] is scores["agreement"]["majority"] is scores["agreement"]["kappa"] is None
    assert not any(word in text for text in score_files(key, ratings, scores).values() for word in ("nan", "None"))
