"""A run folder: its stages, and what they hold."""

import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.errors import InputError
from bodysmith.generators.generator import Generator, read_model
from bodysmith.geometry.bodies import Bodies, codes_to_bodies
from bodysmith.geometry.intersection import Intersector, build_intersector
from bodysmith.geometry.space import Codec, Space
from bodysmith.metrics.likeness import Scored
from bodysmith.metrics.scores import HELD_OUT_BODIES, Reference
from bodysmith.metrics.strain import Strain
from bodysmith.plugins import NO_PLUGIN, Plugin, open_plugin
from bodysmith.settings import Settings, override
from bodysmith.shape.pca import Pca
from bodysmith.store.bodies import open_bodies
from bodysmith.store.location import PARTIAL_PREFIX, Location, PathLike
from bodysmith.store.ownership import read_marker
from bodysmith.store.records import read_record
from bodysmith.store.stage import Stage
from bodysmith.study.arms import JADE, Arm, find_arm
from bodysmith.study.kinds import load_sampler, load_space
from bodysmith.verifier.verdicts import Calibration
from bodysmith.verifier.verifier import Geometry, Verifier

KIND = "run"
INDEX = "run.json"
METRICS = "metrics.json"
REPORT = "report.html"


@dataclass(frozen=True)
class Run:
    """Each part is read when it is first used."""

    folder: Location
    settings: Settings
    seed: int
    synthetic: bool  # whether its bodies are the sample set
    stages: dict[str, str]  # name to fingerprint
    plugin: Plugin = NO_PLUGIN
    seeds: int = 1  # that a finished run was repeated with, its own included

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers are sent the folder's address, not what has been read from it."""
        return Run, (self.folder, self.settings, self.seed, self.synthetic, self.stages, self.plugin)

    def __hash__(self) -> int:
        return hash((self.folder.path, *self.stages.values()))

    def stage(self, name: str) -> Stage:
        return Stage(self.folder / "stages" / f"{name}-{self.stages[name]}", self.stages[name])

    @property
    def arms(self) -> list[str]:
        return [name.removeprefix("model-") for name in self.stages if name.startswith("model-")]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return dict((self.folder / METRICS).read_json())

    @cached_property
    def rig(self) -> Rig:
        return read_record(self.stage("rig").folder / "rig.npz", Rig)

    @cached_property
    def bodies(self) -> Bodies:
        """The training bodies, aligned to the template."""
        return open_bodies(self.stage("bodies"))

    @cached_property
    def held_out(self) -> Bodies:
        return open_bodies(self.stage("held-out"))

    @cached_property
    def space(self) -> Pca:
        """The global PCA."""
        return read_record(self.stage("space").folder / "pca.npz", Pca)

    @cached_property
    def real(self) -> Scored:
        return Scored(self.bodies, (self.stage("space").folder / "scores.npz").read_arrays()["scores"])

    @cached_property
    def strain(self) -> Strain:
        return read_record(self.stage("strain").folder / "strain.npz", Strain)

    @cached_property
    def verifier(self) -> Verifier:
        folder, hulls = self.stage("verifier").folder, None
        if self.settings.verifier.volumes == "hulls":
            from bodysmith.verifier.hulls import Hulls  # libigl and scipy are slow to load

            hulls = read_record(folder / "hulls.npz", Hulls)
        calibration = read_record(folder / "calibration.npz", Calibration)
        own = tuple(self.plugin.features[name] for name in calibration.own)
        return Verifier(read_record(folder / "geometry.npz", Geometry), hulls, own, calibration=calibration)

    @cached_property
    def intersector(self) -> Intersector:
        return build_intersector(self.rig.faces, self.rig.rest)

    @cached_property
    def reference(self) -> Reference:
        held_out = self.score_bodies(self.held_out.spread(HELD_OUT_BODIES))
        return Reference(self.real, held_out, self.space.template, self.strain, self.intersector)

    def arm(self, name: str) -> Arm:
        return find_arm(self.check_arm(name))

    def check_arm(self, arm: str) -> str:
        if arm not in self.arms:
            raise InputError(f"{self.folder}: has no arm {arm!r}; choose from {', '.join(self.arms)}")
        return arm

    def is_neural(self, arm: str) -> bool:
        """Whether drawing from it gains from a GPU."""
        return bool(self.arm(arm).network)

    def generator(self, arm: str, device: str = "cpu") -> Generator:
        model = read_model(self.stage(f"model-{arm}"))
        return Generator(self.arm_space(arm, device), load_sampler(model, device))

    def arm_space(self, arm: str, device: str = "cpu") -> Space:
        """The arm's own space if it has one, and otherwise the global PCA."""
        name = self.arm(arm).space
        if name and (name, device) not in self._spaces:
            self._spaces[name, device] = load_space(read_model(self.stage(f"space-{name}")), self, device)
        return self._spaces[name, device] if name else self.space

    @cached_property
    def _spaces(self) -> dict[tuple[str, str], Space]:
        return {}

    def stamped_space(self, stamp: str | None, pool: Location) -> Space:
        """The space of a pool's codes. No stamp means global PCA scores."""
        if stamp in (None, self.space.fingerprint):
            return self.space
        for space in map(self.arm_space, self.arms):
            if space.fingerprint == stamp:
                return space
        raise InputError(f"{pool}: its codes belong to another run (space {stamp}), not to {self.folder}")

    def score_codes(self, space: Space, codes: Floats) -> Scored:
        """Codes as bodies with global scores."""
        bodies = codes_to_bodies(space, codes, self.rig.faces)
        return Scored(bodies, codes) if space is self.space else self.score_bodies(bodies)

    def score_bodies(self, bodies: Bodies) -> Scored:
        empty = np.empty((0, self.space.dimension), np.float32)
        return Scored(bodies, np.concatenate([empty, *map(self.space.encode, bodies.blocks())]))

    def projected(self, space: Space) -> Scored:
        """The training bodies as a space reconstructs them, which it does only for those that are read."""
        if space is self.space or not isinstance(space, Codec):
            return self.score_codes(self.space, self.real.scores)
        rebuilt = replace(self.bodies, read=lambda rows: space.decode(space.encode(self.bodies.read(rows))))
        return Scored(rebuilt, self.real.scores)


def check_replaces(run: Run) -> None:
    """Refuses to replace a folder's run with one that cannot have been meant as its next version."""
    if not (run.arms and (run.folder / INDEX).is_file()):
        return
    earlier = load_run_at(run.folder)
    if (JADE.name in earlier.arms) != (JADE.name in run.arms):
        raise InputError(f"{run.folder}: holds another job's run ({', '.join(earlier.arms)}); choose another folder")
    if run.synthetic and not earlier.synthetic:
        raise InputError(f"{run.folder}: holds a run on your own data; name the data, or choose another folder")


def save_run(run: Run, *repeats: Run) -> None:
    """Makes these stages the folder's run, and then deletes those of earlier settings or data."""
    index = {"seed": run.seed, "synthetic": run.synthetic, "settings": asdict(run.settings), "stages": run.stages}
    plugin = {"name": run.plugin.name, "fingerprint": run.plugin.fingerprint} if run.plugin.name else None
    (run.folder / INDEX).write_json(index | {"plugin": plugin, "repeats": {each.seed: each.stages for each in repeats}})
    current = {each.stage(name).folder.name for each in (run, *repeats) for name in each.stages}
    for name in (run.folder / "stages").names():
        if name in current:
            (run.folder / "stages" / name).remove_matching(rf"{PARTIAL_PREFIX}\w+")
        elif re.fullmatch(r".+-[0-9a-f]{16}", name):
            (run.folder / "stages" / name).remove()


def count_seeds(folder: Location) -> int:
    """Of the folder's run; one if it has none."""
    return load_run_at(folder).seeds if (folder / INDEX).is_file() else 1


def load_run(where: PathLike, plugin: PathLike | None = None) -> Run:
    """A run that was made with a plug-in needs the same file, wherever it uses that code."""
    run = load_run_at(Location.of(where))
    if plugin is None:
        return run
    given = open_plugin(plugin)
    if given.fingerprint != run.plugin.fingerprint:
        made = f"another version of {run.plugin.name}" if run.plugin.name else "no plug-in"
        raise InputError(f"{plugin}: {run.folder} was made with {made}")
    return replace(run, plugin=given)


def load_run_at(folder: Location) -> Run:
    marker = read_marker(folder)
    if marker is None or marker["kind"] != KIND:
        raise InputError(f"{folder}: is not a run folder; `bodysmith augment --out` makes one")
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder}: the run is unfinished; the same `bodysmith augment` command resumes it")
    try:
        index = (folder / INDEX).read_json()
        settings = override(Settings(), index["settings"])
        plugin = Plugin(**index["plugin"], source=None) if index["plugin"] else NO_PLUGIN
        return Run(
            folder, settings, index["seed"], index["synthetic"], index["stages"], plugin, 1 + len(index["repeats"])
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / INDEX}: is damaged ({error}); delete it and run the job again") from error
