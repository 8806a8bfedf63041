import numpy as np
import pytest
from scipy.stats import ttest_1samp

from bodysmith.errors import InputError
from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.settings import resolve
from bodysmith.study.arms import offered_arms, with_sources
from bodysmith.study.plan import plan_stages
from bodysmith.study.repeats import over_seeds
from bodysmith.study.selection import choose_best, with_guards
from bodysmith.study.split import split_bodies

REAL = {"copy_rate": 0.02, "edge_strain": 0.1}
BODIES = arrays_to_bodies(
    np.arange(36).reshape(4, 3, 3),
    [[0, 1, 2]],
    people=["ann", "ann", "bo[1]", "cy"],
    takes=["ann/a", "ann/b", "x", "cy/b"],
)


def arm(eauc, **changes):
    return with_guards(
        {"eauc": eauc, "acceptance": 0.9, "scored": 100, "copy_rate": 0.025, "duplicate_rate": 0, "edge_strain": 0.14}
        | changes,
        REAL,
    )


@pytest.mark.parametrize(
    "fault", [{"copy_rate": 0.04}, {"duplicate_rate": 0.06}, {"edge_strain": 0.16}, {"scored": 99}, {"acceptance": 0.1}]
)
def test_a_high_score_does_not_win_with_a_fault(fault):
    assert choose_best({"fair": arm(0.4), "good": arm(0.5), "gamed": arm(0.9, **fault)}, 100)[0] == "good"


def test_if_none_passes_the_run_says_so_and_takes_the_lowest_strain():
    arms = {"a": arm(0.9, edge_strain=0.3), "b": arm(0.1, edge_strain=0.2), "c": arm(0.5, edge_strain=0.1, copy_rate=1)}
    best, notes = choose_best(arms, 100)
    assert best == "b" and "No arm passed" in notes[0]


@pytest.mark.parametrize(("pattern", "held"), [("ann", [0, 1]), ("b", [1, 3]), ("ann/?", [0, 1]), ("bo[1]", [2])])
def test_hold_out_matches_people_and_takes(pattern, held):
    training, held_out = split_bodies(BODIES, pattern)
    assert held_out.names.tolist() == BODIES.names[held].tolist()
    assert len(training) == 4 - len(held) and not set(training.names) & set(held_out.names)


def test_a_hold_out_that_matches_nothing_is_refused():
    with pytest.raises(InputError, match="anne"):
        split_bodies(BODIES, ["ann", "anne"])


def test_a_change_redoes_only_what_depends_on_it():
    training, held_out = split_bodies(BODIES, "cy")

    def redone(changes=None, seed=0, held_out=held_out, training=training):
        return set(plan_stages(training, held_out, None, resolve("default", changes), seed).items())

    def names(stages):
        return {name for name, _ in stages - redone()}

    assert names(redone({"vae.steps": 5})) == {"model-vae", "pool-vae", "score-vae"}
    assert names(redone(held_out=held_out.spread(0))) == {
        "held-out",
        *(name for name, _ in redone() if "score-" in name),
    }
    assert not names(redone(seed=1)) & {"rig", "distances", "verifier", "model-gpca"}
    assert len(names(redone(training=training.spread(2)))) == len(redone())


def test_a_clean_arm_that_is_short_of_samples_beats_a_copier():
    assert choose_best({"short": arm(0.1, scored=99), "copier": arm(0.9, copy_rate=1)}, 100)[0] == "short"


def test_hold_out_finds_a_person_under_any_folder_and_a_dfaust_motion():
    takes = ["north/ann", "south/ann/walk", "50002_punching", "50002_hips"]
    bodies = arrays_to_bodies(BODIES.load(), BODIES.faces, people=["north", "south", "50002", "50002"], takes=takes)
    assert split_bodies(bodies, ["ann", "punching"])[0].takes.tolist() == ["50002_hips"]


def test_a_control_never_wins():
    assert choose_best({"jitter": arm(0.9), "unscreened": arm(0.8), "vae": arm(0.1, copy_rate=1)}, 100)[0] == "vae"


def test_chosen_arms_bring_their_sources():
    offered = offered_arms(resolve("paper"), own=["mine"])
    chosen = with_sources(offered, ["diffusion-mine", "diffusion-selfaug"])
    assert [each.name for each in chosen] == ["diffusion", "diffusion-selfaug", "mine", "diffusion-mine"]
    with pytest.raises(InputError, match="--hold-out"):
        with_sources(offered, ["jitter"])
    with pytest.raises(InputError, match="built-in"):
        offered_arms(resolve("paper"), own=["vae"])


def test_seeds_give_means_with_students_intervals_and_fail_if_any_fails():
    scores = [0.5, 0.6, 0.8]
    seeds = [arm(score, n=10, rejected={"area": 1}, copy_rate=float(score > 0.7)) for score in scores]
    merged = over_seeds(seeds)
    assert merged["eauc"] == pytest.approx(np.mean(scores)) and merged["seeds"] == seeds
    assert merged["intervals"]["eauc"] == pytest.approx(ttest_1samp(scores, 0).confidence_interval())
    assert (merged["n"], merged["rejected"], merged["failed_guards"]) == (30, {"area": 3}, ["copy_rate"])
