"""The main job: a few bodies in; several generators, their scores and a report out."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.pipelines.arms import run_arms
from bodysmith.pipelines.cluster import gather_shards
from bodysmith.pipelines.distances import measure_tiles
from bodysmith.pipelines.progress import tell
from bodysmith.pipelines.reference import begin_run, finish_run, once, read_inputs
from bodysmith.plugins import read_plugin
from bodysmith.settings import check_seed, resolve
from bodysmith.shape.tiles import Tiling
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import check_folder
from bodysmith.study import fitting
from bodysmith.study.arms import Arm, offered_arms, with_sources
from bodysmith.study.estimate import describe_cost, estimate_seconds, is_slow
from bodysmith.study.plan import plan_stages
from bodysmith.study.run import KIND, Run, count_seeds

MOST_SEEDS = 100


def augment(
    *data: PathLike,
    out: PathLike,
    preset: str = "default",
    seed: int = 0,
    seeds: int | None = None,
    hold_out: str | Sequence[str] = (),
    arms: str | Sequence[str] = (),
    plugin: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    template: PathLike | None = None,
    reading: Reading = Reading(),
    address: str | None = None,
) -> dict[str, Any]:
    """Runs the study on `data`, or on the synthetic sample set, into the folder `out`. Returns its metrics.

    With several `seeds`, counted from `seed`, every arm is trained and scored again for each; by default there are
    as many as the folder's run has. Given `arms`, only those and their sources are made.
    `plugin` is a file of your own generators and verifier features.
    """
    chosen, folder, own = resolve(preset, settings), Location.of(out), read_plugin(plugin)
    check_seed(seed)
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"--seeds must be from 1 to {MOST_SEEDS}, not {seeds}")
    offered = offered_arms(chosen, bool(hold_out), own.generators)
    wanted = with_sources(offered, [arms] if isinstance(arms, str) else arms) or offered
    if all(arm.control for arm in wanted):
        raise InputError("a control never wins; name another --arm beside it")
    check_folder(folder, KIND)
    seeds = seeds or count_seeds(folder)

    inputs = read_inputs(data, reading, hold_out, folder, template, address)
    contents = fingerprint(inputs.training), fingerprint(inputs.held_out), inputs.rig

    def planned(arms: Sequence[Arm], seed: int) -> Run:
        return Run(folder, chosen, seed, not data, plan_stages(*contents, chosen, seed, arms, own), own)

    whole = planned(offered, seed)
    finished = [name for name in whole.arms if whole.stage(f"score-{name}").done]
    wanted = with_sources(offered, [*(arm.name for arm in wanted), *finished])
    runs = [planned(wanted, seed + number) for number in range(seeds)]
    if is_slow(chosen):
        tell(describe_cost(estimate_seconds(chosen, wanted, inputs.training), seeds))
    with begin_run(runs[0], inputs, address):
        for run in runs:
            fill_run(run)
        return finish_run(*runs)


def fill_run(run: Run) -> None:
    """The stages that follow those of `begin_run`."""
    if "modes" in run.stages:
        find_modes_of(run)
    run_arms(run)


def find_modes_of(run: Run) -> None:
    measure_tiles(run.stage("bodies"), Tiling.of(fitting.mode_bodies(run)), run.stage("distances"))
    if not run.stage("gap").done:
        fitting.write_gap(run.stage("gap"), run, partial(gather_shards, "refining a sample of the distances"))
    once(run, "modes", "modes and their PCAs", fitting.write_modes, partial(gather_shards, "registering in a mode"))


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("augment")
