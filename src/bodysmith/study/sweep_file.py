"""A sweep's YAML file (docs/sweeps.md), and the trials that it stands for."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from bodysmith import settings as main_settings
from bodysmith.errors import InputError
from bodysmith.jade import settings as jade_settings
from bodysmith.settings import flatten
from bodysmith.store.location import PathLike

Changes = dict[str, Any]  # dotted names of settings, and their values
AUTOENCODER_FIGURES = ("mpvpe_mm", "swap_mm", "drag_hand_mm", "drag_others_mm")
SAMPLE_FIGURES = ("nearest_mm", "apd_gap_percent", "si_percent", "copy_rate", "acceptance", "edge_strain")
AUGMENT_FIGURES = ("nearest_mm", "eauc", "cp_auc", "acceptance", "copy_rate", "edge_strain", "validation_acceptance")
MOST_TRIALS = 10_000


@dataclass(frozen=True)
class Job:
    command: str
    resolve: Callable[[str, Mapping[str, Any]], Any]
    figures: tuple[str, ...]


JOBS = {
    "jade": Job("jade train", jade_settings.resolve, AUTOENCODER_FIGURES + SAMPLE_FIGURES),
    "augment": Job("augment", main_settings.resolve, AUGMENT_FIGURES),
}
KEYS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("job", "preset", "samples", "gpus"), str),
    **dict.fromkeys(("settings", "rows", "search", "beside"), dict),
    **dict.fromkeys(("minimise", "maximise"), (str, list)),
    "rungs": list,
}


@dataclass(frozen=True)
class Sweep:
    job: str
    preset: str
    fixed: Changes
    trials: dict[str, Changes]  # by name
    rungs: list[Changes]  # the budgets that a trial passes through; the last is its full one
    objective: list[str]  # figures, whose sum decides
    sign: int  # 1 to minimise it, -1 to maximise it
    gpus: float  # for one trial, where there are any
    beside: dict[str, dict[str, str]]  # further columns of the table, by trial

    def changes(self, trial: str, rung: int = -1) -> Changes:
        return self.fixed | self.trials[trial] | self.rungs[rung]

    def settings(self, trial: str, rung: int = -1) -> Any:
        return JOBS[self.job].resolve(self.preset, self.changes(trial, rung))

    def values(self, trial: str) -> Changes:
        """Every setting of the trial at its full budget."""
        return dict(flatten(asdict(self.settings(trial))))

    @property
    def swept(self) -> list[str]:
        return list(dict.fromkeys(name for changes in self.trials.values() for name in changes))


def read_sweep(config: PathLike, overrides: Mapping[str, Any], seed: int) -> Sweep:
    """From a file, or the name of one that ships with the package. Every trial's settings are checked."""
    text = _find(config)
    try:  # every value stays text until its setting reads it: to YAML, 1e-3 is no number
        return _parse(yaml.load(text, yaml.BaseLoader), dict(flatten(overrides)), seed)
    except yaml.YAMLError as error:
        raise InputError(f"{config}: is not valid YAML ({' '.join(str(error).split())})") from error
    except InputError as error:
        raise InputError(f"{config}: {error}") from error


def _find(config: PathLike) -> bytes:
    if Path(config).is_file():
        return Path(config).read_bytes()
    shipped = {each.name: each for each in files("bodysmith.tune_configs").iterdir() if each.name.endswith(".yaml")}
    name = str(config).removeprefix("tune_configs/").removesuffix(".yaml") + ".yaml"
    if name not in shipped:
        names = ", ".join(sorted(each.removesuffix(".yaml") for each in shipped))
        raise InputError(f"{config}: is no file, and none of the sweeps {names}")
    return shipped[name].read_bytes()


def _parse(given: Any, overrides: Changes, seed: int) -> Sweep:
    for key, value in _mapping(given, "the file").items():
        if key not in KEYS:
            raise InputError(f"has no use for {key!r}; a sweep takes {', '.join(KEYS)}")
        if not isinstance(value, KEYS[key]):
            form = "lines of `name: value`" if KEYS[key] is dict else "a list" if KEYS[key] is list else "a value"
            raise InputError(f"{key} must hold {form}")
    if given.get("job") not in JOBS:
        raise InputError(f"job must be one of {', '.join(JOBS)}")
    if ("minimise" in given) == ("maximise" in given):
        raise InputError("needs either minimise or maximise")
    job, preset, aim = JOBS[given["job"]], given.get("preset", "default"), given.get("minimise", given.get("maximise"))
    objective = [aim] if isinstance(aim, str) else aim
    if not objective or not all(name in job.figures for name in objective):
        raise InputError(f"cannot aim at {aim}; the figures are {', '.join(job.figures)}")

    rows = {name: dict(flatten(_mapping(row or {}, f"row {name}"))) for name, row in given.get("rows", {}).items()}
    samples = int(_number(given.get("samples", 0), "samples", 0, MOST_TRIALS))
    points = _search(given.get("search", {}), samples, lambda changes: job.resolve(preset, changes), seed)
    if not rows and points == [{}]:
        raise InputError("needs rows or a search")
    trials = {
        "-".join(filter(None, [name, f"{number:03d}" * bool(point)])): row | point
        for name, row in (rows or {"trial": {}}).items()
        for number, point in enumerate(points)
    }
    sweep = Sweep(
        job=given["job"],
        preset=preset,
        fixed=dict(flatten(given.get("settings", {}))) | overrides,
        trials=trials,
        rungs=[*(dict(flatten(_mapping(rung, "each of the rungs"))) for rung in given.get("rungs", [])), {}],
        objective=objective,
        sign=1 if "minimise" in given else -1,
        gpus=_number(given.get("gpus", 0.25), "gpus", 0, 1),
        beside={title: _mapping(cells, f"beside {title}") for title, cells in given.get("beside", {}).items()},
    )
    for name in set(sweep.swept) & set(itertools.chain(overrides, *sweep.rungs)):
        raise InputError(f"sweeps {name}, which --set or a rung therefore cannot fix")
    for trial, rung in itertools.product(trials, range(len(sweep.rungs))):
        sweep.settings(trial, rung)
    return sweep


def _search(space: dict[str, Any], samples: int, resolve: Callable[[Changes], Any], seed: int) -> list[Changes]:
    """Every combination of the lists, or else `samples` draws. More samples keep the first ones as they were."""
    if not samples:
        if not all(isinstance(values, list) and values for values in space.values()):
            raise InputError("without samples, search must give each setting a list of values")
        if math.prod(map(len, space.values())) > MOST_TRIALS:
            raise InputError(f"its lists make more than {MOST_TRIALS:,} trials; set samples")
        return [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]
    points: list[Changes] = [{} for _ in range(samples if space else 1)]
    for name, values in space.items():
        shares = np.random.default_rng([seed, *name.encode()]).random(samples).tolist()
        for point, share in zip(points, shares, strict=True):
            point[name] = _draw(name, values, share, resolve)
    return points


def _draw(name: str, values: Any, share: float, resolve: Callable[[Changes], Any]) -> Any:
    if isinstance(values, list) and values:
        return values[int(share * len(values))]
    scale, ends = next(iter(values.items())) if isinstance(values, dict) and len(values) == 1 else (None, None)
    if scale not in ("uniform", "log") or not isinstance(ends, list) or len(ends) != 2:
        raise InputError(f"search must give {name} a list, {{uniform: [low, high]}} or {{log: [low, high]}}")
    low, high = (dict(flatten(asdict(resolve({name: end}))))[name] for end in ends)
    if isinstance(low, str) or not low < high or (scale == "log" and low <= 0):
        raise InputError(f"{name} has no {scale} range from {low} to {high}")
    value = low * (high / low) ** share if scale == "log" else low + share * (high - low)
    return round(value) if isinstance(low, int) else min(max(float(f"{value:.3g}"), low), high)


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must hold lines of `name: value`")
    return value


def _number(value: Any, name: str, low: float, high: float) -> float:
    try:
        if low <= float(value) <= high:
            return float(value)
    except ValueError:
        pass
    raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}")
