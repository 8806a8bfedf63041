"""Every metric, for a pool from any generator."""

from contextlib import nullcontext
from functools import partial, reduce

from bodysmith.actors import screening as actors
from bodysmith.datasets.reading import Reading
from bodysmith.formats.pools import Pool
from bodysmith.metrics.scores import Figures
from bodysmith.pipelines.cluster import gather_shards
from bodysmith.pipelines.inputs import is_small, read_candidates
from bodysmith.pipelines.progress import step
from bodysmith.pipelines.resources import require_visible
from bodysmith.pipelines.startup import connect
from bodysmith.store.location import PathLike
from bodysmith.store.ownership import MARKER
from bodysmith.study.provenance import with_provenance
from bodysmith.study.run import load_run
from bodysmith.study.scoring import score_bodies
from bodysmith.study.selection import with_guards
from bodysmith.study.tally import Tally


def evaluate(
    run: PathLike,
    pool: PathLike,
    *,
    plugin: PathLike | None = None,
    reading: Reading = Reading(),
    address: str | None = None,
) -> Figures:
    """The figures that metrics.json has for an arm. Acceptance means something only for a raw pool."""
    study = load_run(run, plugin)
    candidates = read_candidates(study, pool, reading, address)
    if isinstance(candidates, Pool):
        with nullcontext() if is_small(candidates) and not address else connect(address):
            require_visible(study.folder / MARKER, candidates.pieces[0].file)
            task, pieces = partial(actors.tally, study, candidates), range(len(candidates.pieces))
            tally = reduce(Tally.merge, gather_shards("screening and scoring", task, pieces, gpu=True))
        figures = tally.figures(study, study.stamped_space(candidates.stamp, candidates.pieces[0].file))
    else:
        with step("screening and scoring"):
            figures = score_bodies(study, candidates)
    return with_provenance(with_guards(figures, study.metrics["real"]), candidates)


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("evaluate")
