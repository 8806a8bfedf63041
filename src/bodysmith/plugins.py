"""A user's own generators and verifier features, from one Python file (docs/plugins.md)."""

import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from bodysmith.arrays import Arrays, Floats
from bodysmith.body.rig import Rig
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import Bodies
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike

Fit = Callable[[Bodies, Rig], Arrays]
Draw = Callable[[Arrays, np.random.Generator], Floats]
Measure = Callable[[Floats, Rig], Floats]
Own = TypeVar("Own", "OwnGenerator", "OwnFeature")
MODULE = "bodysmith_plugin_"


@dataclass(frozen=True)
class OwnGenerator:
    name: str
    fit: Fit
    draw: Draw


@dataclass(frozen=True)
class OwnFeature:
    name: str
    measure: Measure
    floor: float  # the least sigma, as a share of the mean

    def __call__(self, vertices: Floats, rig: Rig) -> Floats:
        with blaming(f"the feature {self.name}"):
            values = np.asarray(self.measure(vertices, rig), float)
        if values.shape != (len(vertices),):
            raise InputError(f"the feature {self.name} must give one number a body, not an array of {values.shape}")
        return values


def generator(fit: Fit) -> Callable[[Draw], OwnGenerator]:
    """Makes an arm of draw(model, rng) -> vertices (V, 3), where the model is the arrays that fit(bodies, rig) gave."""
    return lambda draw: OwnGenerator(draw.__name__, fit, draw)


def feature(floor: float = 0.02) -> Callable[[Measure], OwnFeature]:
    """Makes a verifier feature of measure(vertices (n, V, 3), rig) -> (n,)."""
    if callable(floor):
        raise InputError("write @feature(), with the brackets")
    return lambda measure: OwnFeature(measure.__name__, measure, float(floor))


@dataclass(frozen=True)
class Plugin:
    """The file as workers are sent it. A run stores only its name and fingerprint, so opening a run runs no code."""

    name: str = ""
    fingerprint: str = ""
    source: bytes | None = b""  # None if the run has one and the file was not given

    @property
    def generators(self) -> dict[str, OwnGenerator]:
        return self._defined(OwnGenerator)

    @property
    def features(self) -> dict[str, OwnFeature]:
        return self._defined(OwnFeature)

    def _defined(self, kind: type[Own]) -> dict[str, Own]:
        if self.source is None:
            raise InputError(f"this run was made with the plug-in {self.name}; give the same file as --plugin")
        return {each.name: each for each in _execute(self).values() if isinstance(each, kind)}


NO_PLUGIN = Plugin()


def open_plugin(where: PathLike) -> Plugin:
    """Reads the file, and does not yet execute it."""
    file = Location.of(where)
    if not file.is_file():
        raise InputError(f"{file}: there is no such plug-in file")
    source = file.read()
    return Plugin(file.name, fingerprint(source.splitlines()), source)


def read_plugin(where: PathLike | None) -> Plugin:
    if where is None:
        return NO_PLUGIN
    plugin = open_plugin(where)
    names = [*plugin.generators, *plugin.features]
    if not names:
        raise InputError(f"{where}: defines nothing with @generator(fit) or @feature()")
    if odd := [name for name in names if not re.fullmatch(r"[a-z]\w*", name, re.ASCII | re.IGNORECASE)]:
        raise InputError(f"{where}: {odd[0]!r} is no name for an arm or a feature; use letters, digits and _")
    return plugin


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """An error in the user's code becomes one line that says where it is."""
    try:
        yield
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        own = [(frame.f_code.co_filename, line) for frame, line in frames if MODULE in frame.f_globals["__name__"]]
        place = "{}, line {}: ".format(*own[-1]) if own else ""
        raise InputError(f"{place}{what} failed with {type(error).__name__}: {error}") from error


@cache
def _execute(plugin: Plugin) -> dict[str, Any]:
    module = sys.modules[MODULE + plugin.fingerprint] = ModuleType(MODULE + plugin.fingerprint)
    with blaming("the plug-in"):
        exec(compile(plugin.source or b"", plugin.name, "exec"), vars(module))
    return vars(module)
