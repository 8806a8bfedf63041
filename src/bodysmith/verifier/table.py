"""Verdicts as table columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bodysmith.arrays import Ints
from bodysmith.store.location import Location
from bodysmith.verifier.features import FEATURES, STAGES
from bodysmith.verifier.verdicts import Verdicts


def verdicts_to_columns(verdicts: Verdicts) -> dict[str, Any]:
    """`accepted`, `stage` (null where accepted), and the worst `feature` with its `z`."""
    stage = pa.array(verdicts.stage, mask=verdicts.accepted)
    return {
        "accepted": verdicts.accepted,
        "stage": pa.DictionaryArray.from_arrays(stage, list(STAGES)),
        "feature": pa.DictionaryArray.from_arrays(verdicts.feature, [feature.name for feature in FEATURES]),
        "z": verdicts.z,
    }


def count_verdicts(files: Iterable[Location]) -> Ints:
    """`Verdicts.counts` over Parquet files of those columns."""
    counts = dict.fromkeys((None, *STAGES), 0)
    for file in files:
        with file.reader() as stream:
            for entry in pq.ParquetFile(stream).read(["stage"])["stage"].value_counts().to_pylist():
                counts[entry["values"]] += entry["counts"]
    return np.array(list(counts.values()))
