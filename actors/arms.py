"""Drawing from and scoring one arm of a run."""

from bodysmith.actors.worker import device, generator, opened
from bodysmith.study.arms import Arm
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run
from bodysmith.study.scoring import write_arm_score, write_real_score


def draw(run: Run, arm: Arm, shard: int) -> None:
    ArmPool(opened(run), arm).write_shard(generator(run, arm.name, device()), shard)


def score(run: Run, arm: Arm | None, shard: int) -> None:
    """An arm's figures, or with None the real bodies'."""
    if arm:
        write_arm_score(ArmPool(opened(run), arm))
    else:
        write_real_score(opened(run))
