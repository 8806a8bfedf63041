"""The stages of the articulated arm."""

from bodysmith.articulated import space
from bodysmith.articulated.proposer import KIND, proposer_to_model
from bodysmith.generators.generator import Model, write_model
from bodysmith.store.stage import Stage
from bodysmith.study.arms import Arm
from bodysmith.study.run import Run

PROPOSER = "proposer.npz"


def write_space(stage: Stage, run: Run, arm: Arm) -> None:
    """The proposer is fitted along with its space, and waits in that stage."""
    from threadpoolctl import threadpool_limits

    from bodysmith.articulated.fitting import fit_articulated  # slow to import

    with threadpool_limits(1):  # its products are small, and the other arms' workers keep the cores busy
        fitted, proposer = fit_articulated(run.bodies, run.rig, run.space.template, run.settings.articulated)
    model = proposer_to_model(proposer)
    (stage.folder / PROPOSER).write_arrays(model.tensors)
    write_model(stage, space.space_to_model(fitted), proposer=model.settings)


def write_proposer(stage: Stage, run: Run, arm: Arm) -> None:
    fitted = run.stage(f"space-{arm.space}")
    write_model(stage, Model(KIND, fitted.summary()["proposer"], (fitted.folder / PROPOSER).read_arrays()))


def load_space(model: Model, run: Run, device: str) -> space.ArticulatedSpace:
    return space.load_space(model, run.rig, device)
