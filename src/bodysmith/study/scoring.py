"""The figures of a run: for its real bodies, for each arm, and for any other pool."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.space import Space
from bodysmith.metrics.likeness import copy_rate_between_takes, find_duplicates
from bodysmith.metrics.scores import STRAIN_BODIES, Figures, acceptance_figures, sample_figures
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run


def score_real(run: Run) -> Figures:
    projected = run.verifier.judge_codes(run.space, run.real.scores)
    rows = np.random.default_rng(0).permutation(len(run.bodies))[: run.settings.pools.scored]
    some = run.real.select(np.sort(rows))
    figures = _judge_real(run, run.bodies) | {
        "acceptance_projected": float(projected.accepted.mean()),
        "copy_rate": copy_rate_between_takes(some, run.score_codes(run.space, some.scores)),
        "duplicate_rate": float(find_duplicates(some).mean()),
    }
    return figures | ({"held_out": _judge_real(run, run.held_out)} if len(run.held_out) else {})


def score_arm(pool: ArmPool) -> Figures:
    run, space = pool.run, pool.run.arm_space(pool.arm.name)
    features = run.verifier.code_features(space, pool.raw())
    accepted = run.score_codes(space, pool.accepted(run.settings.pools.scored))
    counts, by_paper = _counts(run, features)
    figures = sample_figures(counts, accepted, run.real, run.projected(space), run.strain)
    return figures | _paper_rule(by_paper)


def score_codes(run: Run, space: Space, batches: Iterable[Floats]) -> Figures:
    """For a pool of any size. A uniform draw of its accepted codes is kept as it streams by."""
    rng, wanted = np.random.default_rng(0), run.settings.pools.scored
    kept, keys, tallies = np.empty((0, space.dimension), np.float32), np.empty(0), []
    for codes in batches:
        features = run.verifier.code_features(space, codes)
        tallies.append(_counts(run, features))
        passed = codes[run.verifier.calibration.judge(features).accepted]
        keys = np.concatenate([keys, rng.random(len(passed))])
        lowest = np.argsort(keys)[:wanted]
        kept, keys = np.concatenate([kept, passed])[lowest], keys[lowest]
    counts, by_paper = np.sum(tallies, axis=0)
    figures = sample_figures(counts, run.score_codes(space, kept), run.real, run.projected(space), run.strain)
    return figures | _paper_rule(by_paper)


def score_bodies(run: Run, bodies: Bodies) -> Figures:
    features = run.verifier.body_features(bodies)
    passed = np.flatnonzero(run.verifier.calibration.judge(features).accepted)
    drawn = np.sort(np.random.default_rng(0).permutation(passed)[: run.settings.pools.scored])
    counts, by_paper = _counts(run, features)
    accepted = run.score_bodies(bodies.select(drawn))
    figures = sample_figures(counts, accepted, run.real, run.projected(run.space), run.strain)
    return figures | _paper_rule(by_paper)


def _judge_real(run: Run, bodies: Bodies) -> Figures:
    counts, by_paper = _counts(run, run.verifier.body_features(bodies))
    strain = run.strain.mean(bodies.spread(STRAIN_BODIES))
    return acceptance_figures(counts) | _paper_rule(by_paper) | {"edge_strain": strain}


def _counts(run: Run, features: Floats) -> tuple[Ints, Ints]:
    """Verdicts' counts under the run's rule, and under the paper's, which has no floors."""
    rule = run.verifier.calibration
    return rule.judge(features).counts(), replace(rule, floors=0.0).judge(features).counts()


def _paper_rule(counts: Ints) -> Figures:
    return {"acceptance_paper_rule": acceptance_figures(counts)["acceptance"]}
