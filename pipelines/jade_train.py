"""JADE: the autoencoder, then both diffusions, then the same screening and scoring as any other generator."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bodysmith.actors import jade as actors
from bodysmith.datasets.reading import Reading
from bodysmith.jade.settings import JadeSettings, resolve
from bodysmith.pipelines import arms
from bodysmith.pipelines.cluster import map_shards, run_training, side_by_side
from bodysmith.pipelines.reference import begin_run, finish_run, read_inputs
from bodysmith.settings import Training, check_seed
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import check_folder
from bodysmith.study.arms import JADE
from bodysmith.study.jade_training import (
    LATENTS,
    MODEL,
    SPACE,
    count_shards,
    jade_run,
    train_autoencoder,
    train_cascade,
)
from bodysmith.study.plan import plan_reference
from bodysmith.study.run import KIND, Run


def jade_train(
    *data: PathLike,
    out: PathLike,
    preset: str = "default",
    seed: int = 0,
    hold_out: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    template: PathLike | None = None,
    reading: Reading = Reading(),
    address: str | None = None,
) -> dict[str, Any]:
    """Trains on `data`, or on the synthetic sample set, into the folder `out`. Returns the model's metrics."""
    chosen, folder = resolve(preset, settings), Location.of(out)
    check_seed(seed)
    check_folder(folder, KIND)

    inputs = read_inputs(data, reading, hold_out, folder, template, address)
    plan = plan_reference(inputs.training, inputs.held_out, inputs.rig, chosen.reference)
    run = jade_run(Run(folder, chosen.reference, seed, not data, plan), chosen, seed)
    with begin_run(run, inputs, address):
        side_by_side([partial(_run_arm, run, chosen), partial(arms.score, run, None)])
        return finish_run(run)


def _run_arm(run: Run, settings: JadeSettings) -> None:
    # The skinning-aware autoencoder is fitted in closed form.
    first = settings.published if settings.autoencoder == "published" else Training(steps=1)
    fit = partial(train_autoencoder, run, settings)
    run_training("fitting the autoencoder", run.stage(SPACE), first.steps, fit, first.parts)
    missing = run.stage(LATENTS).missing(count_shards(run), ".npz")
    map_shards("encoding the bodies", partial(actors.encode, run), missing, gpu=True)
    run.stage(LATENTS).finish()
    fit = partial(train_cascade, run, settings)
    run_training("training the cascade", run.stage(MODEL), settings.cascade.steps, fit, settings.cascade.parts)
    arms.draw(run, JADE)
    arms.score(run, JADE)


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("jade train")
