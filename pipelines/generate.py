"""New bodies from a run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from bodysmith.anthropometry.measurements import Tape, measurements_to_columns
from bodysmith.errors import InputError
from bodysmith.formats.export import Batch, check_output, write_bodies
from bodysmith.formats.pools import SUFFIX, codes_to_table, write_tables
from bodysmith.geometry.space import Space
from bodysmith.pipelines.progress import step
from bodysmith.settings import check_seed
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import check_folder, claim_folder
from bodysmith.study.drawing import Drawn, draw_raw, draw_screened, regroup
from bodysmith.study.run import Run, load_run
from bodysmith.verifier.features import STAGES

POOL = "pool"
SHARD_ROWS = 500_000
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
    n: int,
    *,
    out: PathLike,
    arm: str | None = None,
    unscreened: bool = False,
    seed: int = 0,
    format: str | None = None,
    anatomy: bool = False,
    overwrite: bool = False,
) -> Generated:
    """Writes n accepted bodies, none a copy of a training body, from the run's best arm or from `arm`.

    `out` is an .npz file, or a folder of ply (the default), obj, glb or parquet files. With `unscreened`
    they are the arm's raw samples.
    """
    study, target = load_run(run), Location.of(out)
    check_seed(seed)
    if n < 1:
        raise InputError(f"the number of bodies must be at least 1, not {n}")
    if format == "parquet":
        check_folder(target, POOL)
    else:
        check_output(target, format, overwrite)
    name = arm or study.metrics["best"]
    generator = study.generator(name)
    request = fingerprint(study.stages[f"model-{name}"], study.stages["verifier"], n, unscreened, seed)
    drawn = 0

    with step(f"drawing from {name}", n) as show:

        def watch(blocks: Iterator[Drawn]) -> Iterator[Drawn]:
            nonlocal drawn
            done = 0
            for block in blocks:
                drawn, done = int(block.ids[-1]) + 1, done + len(block.ids)
                yield block
                show(done)

        blocks = watch(draw_raw(generator, seed, n) if unscreened else draw_screened(study, generator, seed, n))
        ready = chain([next(blocks)], blocks)  # an arm that gives nothing fails before anything is written
        if format == "parquet":
            _write_pool(target, ready, generator.space, request, overwrite)
        else:
            batches = _decode(study, generator.space, ready, {"seed": seed, "arm": name})
            write_bodies(
                target,
                batches,
                n,
                study.rig.faces,
                format=format,
                fingerprint=request,
                rig=study.rig,
                anatomy=anatomy,
                overwrite=overwrite,
            )
    return Generated(str(target), name, n, drawn)


def _write_pool(folder: Location, blocks: Iterable[Drawn], space: Space, request: str, overwrite: bool) -> None:
    with claim_folder(folder, POOL, request, own=r"\d+\.parquet", overwrite=overwrite) as stage:
        for shard, rows in enumerate(regroup(blocks, SHARD_ROWS)):
            write_tables(stage.shard(shard, SUFFIX), [codes_to_table(rows.ids, rows.codes, space.fingerprint)])
        stage.finish()


def _decode(run: Run, space: Space, blocks: Iterable[Drawn], origin: dict[str, object]) -> Iterator[Batch]:
    tape, verdict_names, done = Tape(run.rig), np.array([*(f"rejected: {s}" for s in STAGES), "accepted"]), 0
    for rows in regroup(blocks, MESH_ROWS):
        vertices = space.decode(rows.codes)
        names = np.array([f"body-{row:06d}" for row in range(done, done + len(vertices))])
        done += len(vertices)
        columns = {name: np.full(len(names), value) for name, value in origin.items()}
        columns |= {
            "id": rows.ids,
            "verdict": verdict_names[run.verifier.judge_codes(space, rows.codes).stage],
        }
        yield Batch(vertices, names, columns | measurements_to_columns(tape.measure(vertices)))


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("generate")
