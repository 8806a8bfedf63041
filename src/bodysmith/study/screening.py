"""Verdicts for candidates from outside a run, as tables."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from bodysmith.formats.pools import Piece, read_piece
from bodysmith.geometry.bodies import Bodies
from bodysmith.geometry.space import Space
from bodysmith.verifier.table import verdicts_to_columns
from bodysmith.verifier.verifier import Verifier


def screen_piece(verifier: Verifier, space: Space, piece: Piece) -> Iterator[pa.Table]:
    for ids, codes in read_piece(piece, space.dimension):
        yield pa.table({"id": ids, **verdicts_to_columns(verifier.judge_codes(space, codes))})


def screen_bodies(verifier: Verifier, bodies: Bodies) -> pa.Table:
    verdicts = verifier.calibration.judge(verifier.body_features(bodies))
    return pa.table({"id": np.arange(len(bodies)), **verdicts_to_columns(verdicts), "name": bodies.names.tolist()})
