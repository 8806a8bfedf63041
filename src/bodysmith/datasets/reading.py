"""The options of every command that reads bodies. The command line is made from these fields."""

import math
import re
from dataclasses import dataclass, field

from bodysmith.datasets.subsets import SUBSETS
from bodysmith.errors import InputError

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}  # in metres
AXES = ("x", "y", "z", "-x", "-y", "-z")


@dataclass(frozen=True)
class Reading:
    """What to take from the user's files, and what cannot be told from them."""

    units: str | None = field(
        default=None,
        metadata={"help": "m, cm, mm, in, or the metres in one unit. Found from the bodies' size if left out."},
    )
    up: str | None = field(
        default=None,
        metadata={"help": "The files' up axis: x, y, z, -x, -y or -z. Found from the anatomy if left out."},
    )
    body_model: str | None = field(
        default=None,
        metadata={"help": "A SMPL, SMPL-H or SMPL-X file, or a folder to pick from by gender. AMASS needs one."},
    )
    person_pattern: str | None = field(
        default=None,
        metadata={"help": "A regular expression whose first group, found in a body's name, is its person."},
    )
    people: tuple[str, ...] = field(default=(), metadata={"help": "Read only people who match this glob."})
    motions: tuple[str, ...] = field(default=(), metadata={"help": "Read only motions or takes that match this glob."})
    stride: int = field(default=1, metadata={"help": "Read every Nth frame of each take."})
    subset: str | None = field(default=None, metadata={"help": f"A paper's subset or split: {', '.join(SUBSETS)}."})

    def __post_init__(self) -> None:
        if self.units is not None and not 0 < metres_in(self.units) < math.inf:
            raise InputError(f"--units {self.units}: must be m, cm, mm, in, or the metres in one unit")
        if self.up is not None:
            object.__setattr__(self, "up", str(self.up).lower().removeprefix("+"))
            if self.up not in AXES:
                raise InputError(f"--up {self.up}: must be one of {', '.join(AXES)}")
        if not isinstance(self.stride, int) or self.stride < 1:
            raise InputError(f"--stride {self.stride}: must be a whole number, 1 or more")
        if self.subset is not None and self.subset not in SUBSETS:
            raise InputError(f"--subset {self.subset}: must be one of {', '.join(SUBSETS)}")
        try:
            re.compile(self.person_pattern or "")
        except re.error as error:
            raise InputError(f"--person-pattern {self.person_pattern}: is no regular expression ({error})") from None
        for name in ("people", "motions"):  # a configuration file may give one glob, or a list
            globs = getattr(self, name)
            several = globs if isinstance(globs, tuple | list) else [globs]
            object.__setattr__(self, name, tuple(map(str, several)))


def metres_in(unit: str) -> float:
    """NaN for what is no unit."""
    try:
        return UNITS.get(str(unit).lower()) or float(unit)
    except ValueError:
        return math.nan
