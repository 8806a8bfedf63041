"""Training one arm's network."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.generators.generator import write_model
from bodysmith.geometry.space import Codec
from bodysmith.learning.checkpoints import Checkpoints
from bodysmith.settings import Epochs
from bodysmith.study.arms import Arm
from bodysmith.study.kinds import network_type
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run

STAND_INS = 20  # real bodies, for an arm that would otherwise have nothing to learn from


def source_codes(run: Run, arm: Arm) -> Floats:
    """The samples that join the real bodies, in their own arm's space."""
    if not arm.source:
        return run.real.scores[:0]
    pool, count = ArmPool(run, run.arm(arm.source)), run.settings.pools.augmentation
    return pool.accepted(count) if arm.screened else pool.raw()[:count]


def real_codes(run: Run, arm: Arm) -> Floats:
    """The real scores. An arm with a space of its own learns from samples alone, so it cannot memorise a person,
    unless its source had none accepted.
    """
    if not arm.space:
        return run.real.scores
    space = run.arm_space(arm.name)
    assert isinstance(space, Codec)
    return space.encode(run.bodies.spread(0 if len(source_codes(run, arm)) else STAND_INS).load())


def schedule_of(run: Run, arm: Arm) -> Epochs:
    settings: Epochs = getattr(run.settings, arm.network or "")
    return settings.for_rows(len(real_codes(run, arm)) + len(source_codes(run, arm)))


def training_codes(run: Run, arm: Arm) -> Floats:
    """The real codes, and those of the source's samples, in the arm's own space or as global scores."""
    added = source_codes(run, arm)
    if not arm.space:
        added = run.score_codes(run.arm_space(arm.source or arm.name), added).scores
    return np.concatenate([real_codes(run, arm), added])


def train_arm(run: Run, arm: Arm, device: str, checkpoints: Checkpoints) -> None:
    codes, schedule = training_codes(run, arm), schedule_of(run, arm)
    model, curves = network_type(schedule.kind).fit(
        schedule, codes, run.seed, device, checkpoints.state(), checkpoints.report
    )
    write_model(checkpoints.stage, model, **curves, augmented_with=len(codes) - len(real_codes(run, arm)))
