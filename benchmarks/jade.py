"""The default JADE beside JADE as published: reconstruction, swap, drag, and the speed of drawing.

python benchmarks/jade.py MODEL SCRATCH

MODEL comes from `bodysmith jade train --hold-out`. The published autoencoder is trained on its training bodies, on one
core, at the size of tune_configs/jade-ablation.yaml. It is kept in the folder SCRATCH, so that it is trained once.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import seconds

from bodysmith.generators.generator import BLOCK, read_model, write_model
from bodysmith.jade import cascade, published
from bodysmith.jade.settings import resolve
from bodysmith.jade.space import JadeSpace, autoencoder_to_model, codes_to_latents, load_space
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage
from bodysmith.study.jade_evaluation import at_most
from bodysmith.study.jade_evaluation_figures import autoencoder_figures
from bodysmith.study.jade_training import open_space
from bodysmith.study.run import Run, load_run
from bodysmith.study.sweep_file import read_sweep

STEPS = 4_800  # a little over five minutes of one core
EVALUATED = 500
PAPER_SAMPLES = 8  # drawn together; they take 2,000 passes through a transformer


def baseline(run: Run, scratch: Location) -> tuple[JadeSpace, float]:
    """The autoencoder as published, and the processor seconds that it was trained for."""
    settings = replace(read_sweep("jade-ablation", {}, 0).settings("full").published, steps=STEPS)
    stamp = fingerprint(run.stages["bodies"], settings)
    stage = Stage(scratch / stamp, stamp)
    if not stage.done:
        started = time.process_time()
        model = autoencoder_to_model(published.fit(settings, run.bodies, run.rig, 0)[0], run.space.template)
        write_model(stage, model, seconds=time.process_time() - started)
    return load_space(read_model(stage), run.rig), stage.summary()["seconds"]


def drawing_rates(run: Run, theirs: JadeSpace) -> tuple[float, float]:
    """Decoded bodies a second, from the default cascade and from the paper's, whose time needs no trained weights."""
    latents = codes_to_latents(theirs.encode(run.bodies.spread(64).load()))
    shards = cascade.LatentShards(1, lambda shard: latents, np.zeros(len(latents.extrinsics), int))
    untrained = cascade.fit(replace(resolve("paper").cascade, steps=1, batch=2, parts=1), shards, 0)[0]
    sample, ours = cascade.load_sampler(untrained), run.generator("jade")
    slow = seconds(lambda: theirs.decode(sample(np.random.default_rng(0), np.arange(PAPER_SAMPLES))), 1)
    return BLOCK / seconds(lambda: ours.space.decode(ours.draw(0, 0)[1])), PAPER_SAMPLES / slow


def main() -> None:
    run, scratch = load_run(sys.argv[1]), Location.of(sys.argv[2])
    torch.set_num_threads(1)
    with threadpool_limits(1):
        theirs, spent = baseline(run, scratch)
    print(f"the published autoencoder was trained for {spent:.0f} s")
    for name, space in {"default": open_space(run), "as published": theirs}.items():
        for split, bodies in {"held-out": run.held_out, "training": run.bodies}.items():
            figures = autoencoder_figures(space, at_most(bodies, EVALUATED, 0), 0).items()
            print(f"{name}, {split}:", ", ".join(f"{key} {value:.2f}" for key, value in figures if value is not None))
    fast, slow = drawing_rates(run, theirs)
    print(f"bodies a second: default {fast:.0f}, the paper's cascade {slow:.2f} ({fast / slow:.0f} times)")


if __name__ == "__main__":
    main()
