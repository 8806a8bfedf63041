"""From a stored model's kind to the code that runs it. Networks are imported on demand: torch is slow to load."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from bodysmith.generators.generator import Model, Sampler
from bodysmith.geometry.space import Space

if TYPE_CHECKING:
    from bodysmith.generators.network import CodeNetwork
    from bodysmith.study.run import Run

NETWORKS = {
    "vae": "bodysmith.generators.vae:VaeNetwork",
    "diffusion": "bodysmith.generators.diffusion:DiffusionNetwork",
    "unet": "bodysmith.generators.unet:UNet",
}
SAMPLERS = {
    "articulated": "bodysmith.articulated.proposer:load_sampler",
    "gaussians": "bodysmith.generators.proposals:load_sampler",
    "cascade": "bodysmith.jade.cascade:load_sampler",
    "jitter": "bodysmith.generators.jitter:load_sampler",
    "seeds": "bodysmith.study.own_arms:load_sampler",
}
SPACES = {
    "articulated": "bodysmith.study.articulated:load_space",
    "jade": "bodysmith.study.jade_training:load_run_space",
    "jitter": "bodysmith.study.controls:load_space",
    "own": "bodysmith.study.own_arms:load_space",
}


def network_type(kind: str) -> "type[CodeNetwork]":
    return resolve_name(NETWORKS[kind])  # type: ignore[no-any-return]


def load_sampler(model: Model, device: str) -> Sampler:
    if model.kind in NETWORKS:
        return network_type(model.kind).load_sampler(model, device)
    return resolve_name(SAMPLERS[model.kind])(model, device)  # type: ignore[no-any-return]


def load_space(model: Model, run: "Run", device: str) -> Space:
    return resolve_name(SPACES[model.kind])(model, run, device)  # type: ignore[no-any-return]
