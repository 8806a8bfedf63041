"""From a stored model's kind to the code that runs it. Networks are imported on demand: torch is slow to load."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from bodysmith.generators import proposals
from bodysmith.generators.generator import Model, Sampler

if TYPE_CHECKING:
    from bodysmith.generators.network import CodeNetwork

NETWORKS = {
    "vae": "bodysmith.generators.vae:VaeNetwork",
    "diffusion": "bodysmith.generators.diffusion:DiffusionNetwork",
}


def network_type(kind: str) -> "type[CodeNetwork]":
    return resolve_name(NETWORKS[kind])  # type: ignore[no-any-return]


def load_sampler(model: Model, device: str) -> Sampler:
    if model.kind in NETWORKS:
        return network_type(model.kind).load_sampler(model, device)
    return proposals.load_sampler(model)
