"""Drawing from and scoring one arm of a run."""

from bodysmith.actors.worker import device, generator, opened
from bodysmith.study.arms import Arm
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run
from bodysmith.study.scoring import score_arm, score_real


def draw(run: Run, arm: Arm, shard: int) -> None:
    ArmPool(opened(run), arm).write_shard(generator(run, arm.name, device()), shard)


def score(run: Run, arm: Arm | None, shard: int) -> None:
    """An arm's figures, or with None the real bodies'."""
    figures = score_arm(ArmPool(opened(run), arm)) if arm else score_real(opened(run))
    run.stage(f"score-{arm.name if arm else 'real'}").finish(figures=figures)
