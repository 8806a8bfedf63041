"""What the jobs' DATA and POOL arguments mean."""

from collections.abc import Sequence

from bodysmith.body.rig import Rig
from bodysmith.datasets.reading import Reading
from bodysmith.formats.pools import PIECE_ROWS, Pool, open_pool, pool_files, read_piece
from bodysmith.geometry.bodies import Bodies
from bodysmith.store.location import Location, PathLike
from bodysmith.study.run import Run


def read_or_sample(data: Sequence[PathLike], reading: Reading) -> tuple[Bodies, Rig | None]:
    """The bodies, and their rig if the files came with one. No files means the synthetic sample set."""
    from bodysmith.datasets.reader import read_bodies
    from bodysmith.datasets.sample import sample_set

    if not data:
        return sample_set(), None
    dataset = read_bodies(data, reading)
    return dataset.bodies, dataset.rig


def read_candidates(run: Run, where: PathLike, reading: Reading) -> Pool | Bodies:
    """A Parquet pool whose codes the run can decode, or bodies in the run's connectivity."""
    files = pool_files(Location.of(where))
    if not files:
        from bodysmith.datasets.reader import read_bodies

        return read_bodies([where], reading, like=run.rig).bodies
    pool = open_pool(files)
    next(read_piece(pool.pieces[0], run.stamped_space(pool.stamp, files[0]).dimension))
    return pool


def is_small(pool: Pool) -> bool:
    """Whether one task would read it all."""
    return sum(piece.rows for piece in pool.pieces) <= PIECE_ROWS
