"""The stages of the jitter control."""

from bodysmith.generators.generator import Model, write_model
from bodysmith.generators.jitter import FIELDS, JitterSpace, smooth_fields
from bodysmith.store.stage import Stage
from bodysmith.study.arms import Arm
from bodysmith.study.run import Run


def write_space(stage: Stage, run: Run, arm: Arm) -> None:
    write_model(stage, Model("jitter", {}, {"fields": smooth_fields(run.space.template)}))


def load_space(model: Model, run: Run, device: str) -> JitterSpace:
    return JitterSpace(run.bodies, model.tensors["fields"], run.stages["bodies"])


def write_jitter(stage: Stage, run: Run, arm: Arm) -> None:
    write_model(stage, Model("jitter", {"bodies": len(run.bodies), "weights": 3 * FIELDS}, {}))
