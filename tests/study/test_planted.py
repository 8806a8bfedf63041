"""Generators that game the paper's score, each of which must be flagged and lose to an honest one."""

import numpy as np
import pytest

from bodysmith.geometry.bodies import codes_to_bodies
from bodysmith.study.scoring import score_bodies
from bodysmith.study.selection import choose_best, with_guards

COUNT = 250


def figures(run, bodies):
    return with_guards(score_bodies(run, bodies), run.metrics["real"])


def decoded(run, codes):
    return codes_to_bodies(run.space, codes.astype(np.float32), run.rig.faces)


@pytest.fixture(scope="module")
def honest(run):
    """The codes of bodies near the real ones, and their figures."""
    rng = np.random.default_rng(0)
    codes = rng.choice(run.real.scores, COUNT) + 0.1 * run.space.spread * rng.normal(size=(COUNT, run.space.dimension))
    return codes, figures(run, decoded(run, codes))


def repeated(run, codes):
    same = codes.copy()
    same[COUNT // 10 :] = codes[run.verifier.judge_codes(run.space, codes).accepted.argmax()]
    return decoded(run, same)


def junk(run, codes):
    spoiled = codes.copy()
    spoiled[COUNT // 10 :] = 5 * run.space.spread * np.random.default_rng(1).normal(size=codes[COUNT // 10 :].shape)
    return decoded(run, spoiled)


PLANTED = {
    "copies": ("copy_rate", lambda run, codes: run.bodies),
    "copies in score space": ("copy_rate", lambda run, codes: decoded(run, run.real.scores)),
    "one body repeated": ("duplicate_rate", repeated),
    "doubled spread": ("edge_strain", lambda run, codes: decoded(run, 2 * codes)),
    "90% junk": ("acceptance", junk),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_generator_is_flagged_and_never_chosen(run, honest, name):
    guard, plant = PLANTED[name]
    planted = figures(run, plant(run, honest[0]))
    assert guard in planted["failed_guards"] and not honest[1]["failed_guards"]
    assert choose_best({"planted": planted | {"eauc": 1.0}, "honest": honest[1]}, 1)[0] == "honest"
