"""New bodies round given skeletons: the cascade's second diffusion alone."""

import numpy as np

from bodysmith.generators.generator import Generator, read_model
from bodysmith.geometry.bodies import Bodies
from bodysmith.study.jade_training import MODEL, open_space
from bodysmith.study.run import Run


def skeleton_generator(run: Run, bodies: Bodies, device: str = "cpu") -> Generator:
    """Sample i has the joints of body i mod len(bodies), as the model places them. `bodies` may lie anywhere."""
    from bodysmith.jade.cascade import load_sampler  # torch is slow to load

    space = open_space(run, device)
    skeletons = [space.autoencoder.encode(space.centre(block)[0]).extrinsics for block in bodies.blocks()]
    return Generator(space, load_sampler(read_model(run.stage(MODEL)), device, np.concatenate(skeletons)))
