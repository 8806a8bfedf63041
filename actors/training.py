"""The body of a Ray Train worker."""

from collections.abc import Callable

from bodysmith.actors.worker import device
from bodysmith.learning.checkpoints import Checkpoints
from bodysmith.store.stage import Stage

Fit = Callable[[str, Checkpoints], None]  # trains on a device, and finishes the checkpoints' stage


def train_stage(stage: Stage, fit: Fit) -> None:
    """If this worker dies, its successor finds the checkpoint in the stage."""
    import ray.train

    checkpoints = Checkpoints(stage, writes=ray.train.get_context().get_world_rank() == 0)
    fit(device(), checkpoints)
    ray.train.report({"steps": checkpoints.steps_done()})  # waits for the other workers
    if checkpoints.writes:
        checkpoints.discard()


def train_alone(stage: Stage, fit: Fit) -> None:
    """The same, outside Ray Train."""
    checkpoints = Checkpoints(stage)
    fit(device(), checkpoints)
    checkpoints.discard()
