"""A verdict for every candidate."""

from functools import partial

from bodysmith.actors import screening as actors
from bodysmith.datasets.reading import Reading
from bodysmith.formats.pools import SUFFIX, Pool, pool_fingerprint, write_tables
from bodysmith.metrics.scores import Figures, acceptance_figures
from bodysmith.pipelines.cluster import map_shards
from bodysmith.pipelines.inputs import is_small, read_candidates
from bodysmith.pipelines.job import working_in
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import MARKER, check_folder, claim_folder
from bodysmith.study.run import load_run
from bodysmith.study.screening import screen_bodies
from bodysmith.verifier.table import count_verdicts

KIND = "verdicts"


def screen(
    run: PathLike,
    pool: PathLike,
    *,
    out: PathLike,
    plugin: PathLike | None = None,
    reading: Reading = Reading(),
    address: str | None = None,
) -> Figures:
    """Writes verdicts, in the pool's order, as Parquet files in the folder `out`. Returns their counts.

    A large Parquet pool is screened on Ray Data. Meshes are screened as they are read, which is faster than
    sending them anywhere.
    """
    study, folder = load_run(run, plugin), Location.of(out)
    check_folder(folder, KIND)
    candidates = read_candidates(study, pool, reading, address)
    contents = pool_fingerprint(candidates) if isinstance(candidates, Pool) else candidates
    with claim_folder(folder, KIND, fingerprint(study.stages["verifier"], contents), own=r"\d+\.parquet") as stage:
        shards = len(candidates.pieces) if isinstance(candidates, Pool) else 1
        missing = stage.missing(shards, SUFFIX)
        if missing and isinstance(candidates, Pool):
            reads = study.folder / MARKER, candidates.pieces[0].file
            with working_in(folder, address, small=is_small(candidates), reads=reads):
                map_shards("screening", partial(actors.screen, study, candidates, stage), missing)
        elif not isinstance(candidates, Pool):
            write_tables(stage.shard(0, SUFFIX), [screen_bodies(study.verifier, candidates)])
        figures = acceptance_figures(
            count_verdicts((stage.shard(shard, SUFFIX) for shard in range(shards)), study.verifier.calibration.stages)
        )
        stage.finish(**figures)
    return figures


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("screen")
