"""The choices that registration offers. The command line reads them, so this imports nothing heavy."""

from dataclasses import dataclass

from bodysmith.errors import InputError

SPHERE_MAPS = ("balanced", "conformal", "tutte")
STARTS = ("body", "sphere")


@dataclass(frozen=True)
class Method:
    """How one scan is registered."""

    start: str = "body"  # the reparameterisation starts from the articulated fit, or as in the paper from the sphere
    sphere_map: str = "balanced"
    refine: bool = False  # whether to descend on Eq. 1 from the articulated start

    def __post_init__(self) -> None:
        for name, value, choices in (("start", self.start, STARTS), ("sphere map", self.sphere_map, SPHERE_MAPS)):
            if value not in choices:
                raise InputError(f"the {name} must be one of {', '.join(choices)}, not {value!r}")
