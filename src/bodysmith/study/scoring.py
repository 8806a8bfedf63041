"""The figures of a run: for its real bodies, for each arm, and for any other pool."""

from dataclasses import replace

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.space import Space
from bodysmith.metrics.likeness import Scored, copy_rate_between_takes, find_duplicates
from bodysmith.metrics.scores import STRAIN_BODIES, Figures, acceptance_figures, sample_figures
from bodysmith.metrics.survey import survey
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
    counts = count_by_both_rules(run, run.verifier.code_features(space, pool.raw()))
    return pool_figures(run, counts, run.score_codes(space, pool.accepted(run.settings.pools.scored)), space)


def score_bodies(run: Run, bodies: Bodies) -> Figures:
    features = run.verifier.body_features(bodies)
    accepted = run.score_bodies(bodies.select(np.flatnonzero(run.verifier.calibration.judge(features).accepted)))
    drawn = np.sort(np.random.default_rng(0).permutation(len(accepted.scores))[: run.settings.pools.scored])
    figures = pool_figures(run, count_by_both_rules(run, features), accepted.select(drawn), run.space)
    return figures | {"whole_pool": survey(run.real.scores, accepted.scores).radii()}


def pool_figures(run: Run, counts: Ints, accepted: Scored, space: Space) -> Figures:
    """From `count_by_both_rules` of a raw pool in a space, and a uniform draw of its accepted samples."""
    return sample_figures(counts[0], accepted, run.real, run.projected(space), run.strain) | _paper_rule(counts)


def count_by_both_rules(run: Run, features: Floats) -> Ints:
    """`Verdicts.counts` (2, 4) under the run's rule, and under the paper's, which has no floors."""
    rule = run.verifier.calibration
    return np.stack([each.judge(features).counts() for each in (rule, replace(rule, floors=0.0))])


def _judge_real(run: Run, bodies: Bodies) -> Figures:
    counts = count_by_both_rules(run, run.verifier.body_features(bodies))
    strain = run.strain.mean(bodies.spread(STRAIN_BODIES))
    return acceptance_figures(counts[0]) | _paper_rule(counts) | {"edge_strain": strain}


def _paper_rule(counts: Ints) -> Figures:
    return {"acceptance_paper_rule": acceptance_figures(counts[1])["acceptance"]}
