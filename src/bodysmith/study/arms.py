"""The arms of the study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arm:
    name: str
    pool: str  # the field of settings.Pools that gives its number of raw samples
    network: str | None = None  # the kind that is trained, and the section of the settings that describes it
    source: str | None = None  # the arm whose accepted samples join the real bodies in training


ARMS = (  # each after its source
    Arm("gpca", "gpca"),
    Arm("dpca", "dpca"),
    Arm("vae", "neural", "vae"),
    Arm("diffusion", "neural", "diffusion"),
    Arm("diffusion-gpca", "neural", "diffusion", source="gpca"),
    Arm("diffusion-dpca", "neural", "diffusion", source="dpca"),
    Arm("diffusion-selfaug", "neural", "diffusion", source="diffusion"),
)
SOURCES = {arm.source for arm in ARMS if arm.source}
