"""How repaired candidates are marked, so that they never count towards acceptance."""

import numpy as np
import pyarrow.parquet as pq

from bodysmith.formats.pools import Pool
from bodysmith.geometry.bodies import Bodies
from bodysmith.metrics.scores import Figures
from bodysmith.store.location import Location

PLACE = "_repaired"  # in a folder of verdicts; Parquet readers pass over names that start with an underscore
DISTANCE = "repair_mm"  # a column of the verdicts, and the mark of a repaired pool
MARK = "-repaired"  # ends a repaired body's name
RATES = ("acceptance", "acceptance_paper_rule", "eauc")


def without_repairs(figures: Figures, candidates: Pool | Bodies) -> Figures:
    """If any candidate has been repaired, the figures that assume raw samples are None, and a note says why."""
    if isinstance(candidates, Pool):
        count = sum(_count_marked(file) for file in {each.file.path: each.file for each in candidates.pieces}.values())
    else:
        count = int(np.char.endswith(candidates.names, MARK).sum())
    if not count:
        return figures
    note = f"{count:,} of these candidates were repaired earlier, so they are no raw samples and have no acceptance"
    return figures | {name: None for name in RATES if name in figures} | {"note": note}


def _count_marked(file: Location) -> int:
    with file.reader() as stream:
        parquet = pq.ParquetFile(stream)
        return len(parquet.read([DISTANCE]).drop_null()) if DISTANCE in parquet.schema_arrow.names else 0
