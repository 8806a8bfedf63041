"""Every metric, for a pool from any generator."""

from bodysmith.datasets.reading import Reading
from bodysmith.formats.pools import Pool, read_piece
from bodysmith.metrics.scores import Figures
from bodysmith.pipelines.inputs import read_candidates
from bodysmith.pipelines.progress import step
from bodysmith.store.location import PathLike
from bodysmith.study.run import load_run
from bodysmith.study.scoring import score_bodies, score_codes
from bodysmith.study.selection import with_guards


def evaluate(run: PathLike, pool: PathLike, *, reading: Reading = Reading()) -> Figures:
    """The figures that metrics.json has for an arm. Acceptance means something only for a raw pool."""
    study = load_run(run)
    candidates = read_candidates(study, pool, reading)
    with step("screening and scoring"):
        if isinstance(candidates, Pool):
            space = study.stamped_space(candidates.stamp, candidates.pieces[0].file)
            batches = (codes for piece in candidates.pieces for _, codes in read_piece(piece, space.dimension))
            figures = score_codes(study, space, batches)
        else:
            figures = score_bodies(study, candidates)
    return with_guards(figures, study.metrics["real"])


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("evaluate")
