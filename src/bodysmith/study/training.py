"""Training one arm's network."""

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.generators.generator import write_model
from bodysmith.learning.checkpoints import Checkpoints
from bodysmith.study.arms import ARMS, Arm
from bodysmith.study.kinds import network_type
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run


def training_codes(run: Run, arm: Arm) -> Floats:
    """The real scores, and the accepted samples of the arm's source."""
    sources = [ArmPool(run, each) for each in ARMS if each.name == arm.source]
    return np.concatenate([run.real.scores, *(pool.accepted(run.settings.pools.augmentation) for pool in sources)])


def train_arm(run: Run, arm: Arm, device: str, checkpoints: Checkpoints) -> None:
    assert arm.network
    codes, settings = training_codes(run, arm), getattr(run.settings, arm.network)
    fit = network_type(arm.network).fit
    model, losses = fit(settings.for_rows(len(codes)), codes, run.seed, device, checkpoints.state(), checkpoints.report)
    write_model(checkpoints.stage, model, losses=losses, augmented_with=len(codes) - len(run.real.scores))
