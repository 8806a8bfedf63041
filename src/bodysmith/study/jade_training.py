"""The stages of a JADE model, which is a run with one arm: "space-jade", "latents" and "model-jade".

To train in this process, with no Ray, from a run whose reference stages are done:

    run = jade_run(reference, settings, seed)   # the same folder and reference stages, and JADE's own after them
    train_here(run, settings, device, cascade=False)   # the autoencoder alone; or everything
    space = open_space(run)                     # with the cascade: run.generator("jade")

A stage that is done is kept, so trials that share an autoencoder fit it once.
"""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from bodysmith.arrays import Ints
from bodysmith.errors import InputError
from bodysmith.generators.generator import Model, read_model, write_model
from bodysmith.jade.latents import Latents
from bodysmith.jade.settings import JadeSettings
from bodysmith.jade.space import JadeSpace, autoencoder_module, autoencoder_to_model, codes_to_latents, load_space
from bodysmith.learning.checkpoints import Checkpoints
from bodysmith.study.arms import JADE
from bodysmith.study.plan import Plan
from bodysmith.study.run import Run

SPACE, LATENTS, MODEL = "space-jade", "latents", "model-jade"
SHARD_ROWS = 8_192  # at most; about 100 MB


def jade_run(reference: Run, settings: JadeSettings, seed: int) -> Run:
    """A run that has the stages of `plan_reference`, with JADE's added."""
    plan, chosen = Plan(reference.stages), getattr(settings, settings.autoencoder)
    space = plan.add("space", plan["bodies"], settings.autoencoder, chosen, seed, of=JADE.name)
    plan.add("model", plan.add(LATENTS, space, SHARD_ROWS), settings.cascade, seed, of=JADE.name)
    plan.add_pool(JADE, settings.reference, seed)
    return replace(reference, settings=settings.reference, seed=seed, stages=plan)


def open_space(run: Run, device: str = "cpu") -> JadeSpace:
    if SPACE not in run.stages:
        raise InputError(f"{run.folder}: is no JADE model; `bodysmith jade train --out` makes one")
    return load_run_space(read_model(run.stage(SPACE)), run, device)


def load_run_space(model: Model, run: Run, device: str) -> JadeSpace:
    return load_space(model, run.rig, device)


def train_autoencoder(run: Run, settings: JadeSettings, device: str, checkpoints: Checkpoints) -> None:
    fit, chosen = autoencoder_module(settings.autoencoder).fit, getattr(settings, settings.autoencoder)
    model, losses = fit(chosen, run.bodies, run.rig, run.seed, device, checkpoints.state(), checkpoints.report)
    if checkpoints.writes:
        write_model(checkpoints.stage, autoencoder_to_model(model, run.space.template), losses=losses)


def count_shards(run: Run) -> int:
    return -(-len(run.bodies) // SHARD_ROWS)


def shard_rows(run: Run, shard: int) -> Ints:
    """Spread through all the training bodies, so that each shard is a fair sample."""
    return np.arange(shard, len(run.bodies), count_shards(run))


def write_latents(run: Run, space: JadeSpace, shard: int) -> None:
    bodies = run.bodies.select(shard_rows(run, shard))
    codes = np.concatenate([space.encode(block) for block in bodies.blocks()])
    run.stage(LATENTS).shard(shard, ".npz").write_arrays({"codes": codes})


def train_cascade(run: Run, settings: JadeSettings, device: str, checkpoints: Checkpoints) -> None:
    from bodysmith.jade import cascade  # torch is slow to load

    def read(shard: int) -> Latents:
        return codes_to_latents(run.stage(LATENTS).shard(shard, ".npz").read_arrays()["codes"])

    people = np.unique(run.bodies.people[shard_rows(run, 0)], return_inverse=True)[1]
    shards = cascade.LatentShards(count_shards(run), read, people)
    model, losses = cascade.fit(settings.cascade, shards, run.seed, device, checkpoints.state(), checkpoints.report)
    if checkpoints.writes:
        write_model(checkpoints.stage, model, losses=losses, jade=asdict(settings))


def train_here(run: Run, settings: JadeSettings, device: str = "cpu", *, cascade: bool = True) -> None:
    """Writes the stages that `jade train` gives to Ray, up to the autoencoder's or the cascade's."""

    def train(name: str, fit: Callable[[Run, JadeSettings, str, Checkpoints], None]) -> None:
        if not run.stage(name).done:
            checkpoints = Checkpoints(run.stage(name))
            fit(run, settings, device, checkpoints)
            checkpoints.discard()

    train(SPACE, train_autoencoder)
    if cascade:
        space = open_space(run, device)
        for shard in run.stage(LATENTS).missing(count_shards(run), ".npz"):
            write_latents(run, space, shard)
        run.stage(LATENTS).finish()
        train(MODEL, train_cascade)
