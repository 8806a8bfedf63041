"""New bodies from a run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from bodysmith.anthropometry.measurements import Tape, measurements_to_columns
from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.formats.export import Batch, check_output, write_bodies
from bodysmith.geometry.bodies import Bodies, arrays_to_bodies
from bodysmith.pipelines.pools import write_pool
from bodysmith.pipelines.progress import step
from bodysmith.settings import check_seed
from bodysmith.store.location import Location, PathLike
from bodysmith.study.arms import JADE
from bodysmith.study.drawing import regroup
from bodysmith.study.request import Request
from bodysmith.study.run import Run, load_run
from bodysmith.verifier.table import verdicts_to_words

MESH_ROWS = 128


@dataclass(frozen=True)
class Generated:
    out: str
    arm: str
    count: int
    drawn: int  # raw samples that it took

    def __str__(self) -> str:
        return f"{self.count:,} bodies from {self.arm}, of {self.drawn:,} drawn, are in {self.out}"


def generate(
    run: PathLike,
    n: int | None = None,
    *,
    out: PathLike,
    candidates: int | None = None,
    arm: str | None = None,
    unscreened: bool = False,
    seed: int = 0,
    format: str | None = None,
    skeleton: PathLike | None = None,
    anatomy: bool = False,
    overwrite: bool = False,
    plugin: PathLike | None = None,
    address: str | None = None,
) -> Generated:
    """Writes n accepted bodies, none a copy of a training body, from the run's best arm or from `arm`.

    `out` is an .npz file, or a folder of ply (the default), obj, glb or parquet files. With `unscreened`
    they are the arm's raw samples. With `candidates` in place of n, that many are drawn and those that
    pass are kept, as Parquet. A large Parquet pool is drawn on Ray. A JADE model can draw round the joints of
    the bodies in `skeleton`.
    """
    study, target = load_run(run, plugin), Location.of(out)
    check_seed(seed)
    count = n if candidates is None else candidates
    if count is None or count < 1 or (n is not None and candidates is not None):
        raise InputError("give either -n or --candidates, as a number of at least 1")
    suffix = target.name.lower().rpartition(".")[2] if "." in target.name else ""
    pool = format == "parquet" or (format is None and (candidates is not None or suffix == "parquet"))
    if candidates is not None and not pool:
        raise InputError(f"--candidates writes a Parquet pool, not {format} files")
    if pool and (suffix == "npz" or anatomy):
        raise InputError(f"{target}: a Parquet pool is a folder of codes, with no .npz and no --anatomy")
    name = study.check_arm(arm or study.metrics["best"])
    skeletons = None if skeleton is None else _read_skeletons(study, name, skeleton)
    request = Request(study, name, seed, count, unscreened or candidates is not None, not unscreened, skeletons)
    if pool:
        return Generated(str(target), name, *write_pool(request, target, overwrite, address))
    check_output(target, format, overwrite)
    drawn = 0

    def batches() -> Iterator[Batch]:
        nonlocal drawn
        source, tape, done = request.source(), Tape(study.rig), 0
        space = source.generator.space
        with step(f"drawing from {name}", count, logged=False) as show:
            for rows in regroup(source.first(request.count), MESH_ROWS):
                vertices, verdicts = space.decode(rows.codes), study.verifier.judge_codes(space, rows.codes)
                names = np.array([f"body-{row:06d}" for row in range(done, done + len(rows))])
                origin = {"seed": np.full(len(rows), seed), "arm": np.full(len(rows), name), "id": rows.ids}
                measures = measurements_to_columns(tape.measure(vertices))
                drawn, done = int(rows.ids[-1]) + 1, done + len(rows)
                yield Batch(vertices, names, origin | {"verdict": verdicts_to_words(verdicts)} | measures)
                show(done)

    rest = batches()
    write_bodies(
        target,
        chain([next(rest)], rest),  # an arm that gives nothing fails before anything is written
        count,
        study.rig.faces,
        format=format,
        fingerprint=request.fingerprint,
        rig=study.rig,
        anatomy=anatomy,
        overwrite=overwrite,
    )
    return Generated(str(target), name, count, drawn)


def _read_skeletons(run: Run, arm: str, where: PathLike) -> Bodies:
    from bodysmith.pipelines.inputs import read_like

    if arm != JADE.name:
        raise InputError(f"{run.folder}: --skeleton needs a model from `bodysmith jade train`")
    bodies = read_like([where], Reading(), run.rig)
    return arrays_to_bodies(bodies.load(), bodies.faces)


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("generate")
