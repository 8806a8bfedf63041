"""Encoding one shard of a JADE model's training bodies."""

from bodysmith.actors.worker import device, opened
from bodysmith.study.jade_training import open_space, write_latents
from bodysmith.study.run import Run


def encode(run: Run, shard: int) -> None:
    write_latents(opened(run), open_space(opened(run), device()), shard)
