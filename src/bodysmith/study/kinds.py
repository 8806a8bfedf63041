"""From a stored model's kind to the code that runs it. Networks are imported on demand: torch is slow to load."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from bodysmith.body.rig import Rig
from bodysmith.generators.generator import Model, Sampler
from bodysmith.geometry.space import Space

if TYPE_CHECKING:
    from bodysmith.generators.network import CodeNetwork

NETWORKS = {
    "vae": "bodysmith.generators.vae:VaeNetwork",
    "diffusion": "bodysmith.generators.diffusion:DiffusionNetwork",
}
SAMPLERS = {
    "gaussians": "bodysmith.generators.proposals:load_sampler",
    "cascade": "bodysmith.jade.cascade:load_sampler",
}
SPACES = {"jade": "bodysmith.jade.space:load_space"}


def network_type(kind: str) -> "type[CodeNetwork]":
    return resolve_name(NETWORKS[kind])  # type: ignore[no-any-return]


def load_sampler(model: Model, device: str) -> Sampler:
    if model.kind in NETWORKS:
        return network_type(model.kind).load_sampler(model, device)
    return resolve_name(SAMPLERS[model.kind])(model, device)  # type: ignore[no-any-return]


def load_space(model: Model, rig: Rig, device: str) -> Space:
    return resolve_name(SPACES[model.kind])(model, rig, device)  # type: ignore[no-any-return]
