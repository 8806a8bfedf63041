"""The main job: a few bodies in; seven generators, their scores and a report out."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bodysmith.datasets.reading import Reading
from bodysmith.pipelines.arms import run_arms
from bodysmith.pipelines.cluster import gather_shards
from bodysmith.pipelines.distances import measure_tiles
from bodysmith.pipelines.reference import begin_run, finish_run, once, read_inputs
from bodysmith.settings import check_seed, resolve
from bodysmith.shape.tiles import Tiling
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import check_folder
from bodysmith.study import fitting
from bodysmith.study.plan import plan_stages
from bodysmith.study.run import KIND, Run


def augment(
    *data: PathLike,
    out: PathLike,
    preset: str = "default",
    seed: int = 0,
    hold_out: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    template: PathLike | None = None,
    reading: Reading = Reading(),
    address: str | None = None,
) -> dict[str, Any]:
    """Runs the study on `data`, or on the synthetic sample set, into the folder `out`. Returns its metrics."""
    chosen, folder = resolve(preset, settings), Location.of(out)
    check_seed(seed)
    check_folder(folder, KIND)

    inputs = read_inputs(data, reading, hold_out, folder, template, address)
    run = Run(folder, chosen, seed, not data, plan_stages(inputs.training, inputs.held_out, inputs.rig, chosen, seed))
    with begin_run(run, inputs, address):
        fill_run(run)
        return finish_run(run)


def fill_run(run: Run) -> None:
    """The stages that follow those of `begin_run`."""
    find_modes_of(run)
    once(run, "model-gpca", "GPCA proposals", fitting.write_gpca)
    once(run, "model-dpca", "DPCA proposals", fitting.write_dpca)
    run_arms(run)


def find_modes_of(run: Run) -> None:
    measure_tiles(run.stage("bodies"), Tiling.of(fitting.mode_bodies(run)), run.stage("distances"))
    if not run.stage("gap").done:
        fitting.write_gap(run.stage("gap"), run, partial(gather_shards, "refining a sample of the distances"))
    once(run, "modes", "modes and their PCAs", fitting.write_modes, partial(gather_shards, "registering in a mode"))


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("augment")
